"""The on-disk index: terms, writing, reading and refreshing."""
