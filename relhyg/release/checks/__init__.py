"""The checks on a pull request, a package and a release."""
