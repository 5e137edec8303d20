"""A module for each command: its flags, and the lines that run it."""
