"""Reading what users keep, and showing it safely."""
