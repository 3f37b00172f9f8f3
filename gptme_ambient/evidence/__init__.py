"""The log of what was given, the holdout, and measuring recall."""
