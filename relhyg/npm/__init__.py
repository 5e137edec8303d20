"""The rules of npm: specs, versions, settings and the registry."""
