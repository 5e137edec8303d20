"""Reads lockfiles. `formats` lists them, and `choice` picks the one that a project uses."""
