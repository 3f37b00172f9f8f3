"""The record of each conversation, its store, and what is found in it: episodes, errors and remedies."""
