"""Text formats, and safe access to what they parse into."""
