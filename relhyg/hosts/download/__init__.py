"""Gets released versions of OpenCode from the user's npm registry.

`catalogue` knows which there are and downloads one. `store` keeps them in relhyg's cache.
"""
