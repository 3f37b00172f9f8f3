"""Words: their language, their stems, and which of them name a topic."""
