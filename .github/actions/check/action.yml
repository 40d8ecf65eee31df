name: probemark
description: Shows which functions a change makes behave differently, with the input that proves it.
inputs:
  base:
    description: The ref to compare with. By default, the merge base with the pull request's base branch, or the commit before the push.
    default: ""
  fail-on:
    description: "What fails the job: `witness` (a violated witness or a broken signature), `change` (any change too) or `any` (unverified code too)."
    default: witness
  shard:
    description: This job's share of the targets, such as 1/4.
    default: ""
  python:
    description: The interpreter that runs the project's code. By default it is looked for as on any machine.
    default: ""
  python-version:
    description: The Python that probemark itself runs on. The job's own is left as it is.
    default: "3.13"
runs:
  using: composite
  steps:
    - id: own
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      # Through the environment, so that a branch's name is never read as shell code.
      env:
        OWN_PYTHON: ${{ steps.own.outputs.python-path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_PYTHON: ${{ inputs.python }}
        BEFORE_PUSH: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
