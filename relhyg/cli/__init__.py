"""Flags in, reports out."""
