"""Gathers fragments into the notes of a release, and publishes them."""
