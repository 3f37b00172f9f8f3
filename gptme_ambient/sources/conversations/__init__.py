"""Earlier conversations, with one reader for each host."""
