"""Exchanging a project's memories, records and dismissals with a folder that the user shares between machines."""
