"""One module for each command, which reads as its steps."""
