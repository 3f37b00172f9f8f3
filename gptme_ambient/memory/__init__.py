"""MEMORY.md and the topic files that it links to."""
