- id: notes-lint
  name: relhyg notes lint
  description: Checks release-note fragments
  entry: relhyg notes lint
  language: python
  files: (^|/)docs/releases/pending/
  types: []
  require_serial: true
