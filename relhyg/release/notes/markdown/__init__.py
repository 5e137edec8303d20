"""Reads a fragment's Markdown, and keeps it from affecting the page around it."""
