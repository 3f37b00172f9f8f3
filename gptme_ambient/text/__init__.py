"""Reading, redacting and quoting people's text."""
