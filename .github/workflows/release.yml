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
      - id: checkout
        if: ${{ !cancelled() }} # Even a run of release-please that fails may erase the notes.
        uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }} # the branch as release-please just saw it
          fetch-depth: 0
      - if: ${{ !cancelled() && steps.checkout.outcome == 'success' && steps.release.outputs.tag_name }}
        uses: ./
        with:
          command: notes update-release
          tag: ${{ steps.release.outputs.tag_name }}
      - if: ${{ !cancelled() && steps.checkout.outcome == 'success' }}
        uses: ./
        with:
          command: notes update-pr
      - if: steps.release.outputs.tag_name
        uses: ./
        with:
          command: check-release
          tag: ${{ steps.release.outputs.tag_name }}
