name: relhyg
description: Check pull requests, packages and releases, publish release notes, or report on dependency freshness
branding:
  icon: refresh-cw
  color: green
inputs:
  command:
    description: What follows `relhyg`, such as `check-pr` or `freshness --publish`. No shell reads it
    required: true
  tag:
    description: For `notes update-release` and `check-release`, the tags of the releases
    default: ""
  token:
    description: For `notes`, `check-release` and `freshness --publish`. `check-package` never gets it
    default: ${{ github.token }}
  working-directory:
    description: Where to run it
    default: .
outputs:
  exit-code:
    description: 0 done, 1 a check failed, 2 bad usage or settings, 3 could not finish
    value: ${{ steps.relhyg.outputs.exit-code }}
  findings:
    description: The number of findings of a check, `notes lint` or `freshness`
    value: ${{ steps.relhyg.outputs.findings }}
  fragments:
    description: The number of fragments that `notes` previewed, published or archived
    value: ${{ steps.relhyg.outputs.fragments }}
  updated:
    description: The number of pull requests or releases that `notes` wrote to
    value: ${{ steps.relhyg.outputs.updated }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false # The job keeps its own Python. scripts/action finds this one's library.
    - id: relhyg
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RELHYG_COMMAND: ${{ inputs.command }}
        RELHYG_PYTHON: ${{ steps.python.outputs.python-path }}
        RELHYG_TAG: ${{ inputs.tag }}
        GH_TOKEN: ${{ inputs.token }}
      run: exec sh "$GITHUB_ACTION_PATH/scripts/action"
