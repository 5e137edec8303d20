"""What release-please writes: `release_types` lists it, and `rule` keeps hands off it."""
