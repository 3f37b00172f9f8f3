"""Finding out whether recalled memories help."""
