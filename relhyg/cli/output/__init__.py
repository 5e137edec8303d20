"""All that relhyg prints."""
