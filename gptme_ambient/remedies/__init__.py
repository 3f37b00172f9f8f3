"""Errors, what got past them or explained them, and which commands are too harmful to pass on."""
