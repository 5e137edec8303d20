"""Gathers fragments into the notes of a release, and publishes them.

Start at `gather`. It asks `history` for the previous release, `observe` reads the fragments
added since, `selection` decides whose they are, and `compose` makes a page of them. `targets`
finds where on GitHub the page belongs, and `publish` writes it there.
"""
