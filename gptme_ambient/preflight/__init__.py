"""Replies that are still owed to people."""
