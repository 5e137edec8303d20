"""The look-ups in the registries, and the age gate that applies to their answers."""
