"""Finding the notes that a prompt calls for."""
