"""A fragment is one file that holds the release note for one change."""
