name: Release
on:
  push:
    branches: [main]
permissions:
  contents: write
  issues: write
  pull-requests: write
concurrency: release-${{ github.ref }} # GitHub lets the last writer of a body win.
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - id: release
        uses: googleapis/release-please-action@v5
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }} # the branch as release-please just saw it
          fetch-depth: 0
      - if: steps.release.outputs.release_created
        uses: ./
        with:
          command: notes update-release
          tag: ${{ steps.release.outputs.tag_name }}
      - if: ${{ !cancelled() }} # release-please erases the notes each time it runs.
        uses: ./
        with:
          command: notes update-pr
