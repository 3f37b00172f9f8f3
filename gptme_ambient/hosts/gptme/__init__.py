"""gptme, read without importing it. The plugin that runs inside it is in `hooks/gptme`."""
