"""The database, safe writes to files, and work that has a deadline."""
