"""Joining MEMORY.md, pending handoffs and recalled memories into what a session is given."""
