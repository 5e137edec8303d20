"""A repository and the services around it: git, GitHub and release-please."""
