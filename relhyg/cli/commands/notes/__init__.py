"""The `notes` commands. Each imports its code as it runs, so that the others start quickly."""

HELP = "Write release-note fragments, and publish them.\n\nExample: relhyg notes preview"
COMMANDS = ("new", "lint", "preview", "update-pr", "update-release", "archive")
