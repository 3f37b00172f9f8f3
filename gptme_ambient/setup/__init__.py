"""What is set up and what is there: the status, the switch, folders of notes and other hosts."""
