"""All that is particular to one host: its folders, transcripts, hook payloads and settings files."""
