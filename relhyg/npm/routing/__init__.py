"""Which registry to ask about a package of a project, and which secrets may go there."""
