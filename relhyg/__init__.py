"""Release and cache hygiene."""

__version__ = "0.1.0"
