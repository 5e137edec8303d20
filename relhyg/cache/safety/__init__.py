"""The only code that moves or deletes anything in a cache."""
