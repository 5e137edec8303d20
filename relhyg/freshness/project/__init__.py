"""Reads a project: its workspaces, what they declare and what is locked."""
