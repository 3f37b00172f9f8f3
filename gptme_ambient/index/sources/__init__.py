"""Where documents come from: notes, memories, commits and conversations."""
