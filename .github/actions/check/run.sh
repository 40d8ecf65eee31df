#!/usr/bin/env bash
# Installs this checkout of probemark apart from the project, and checks the job's work tree.
set -euo pipefail

home="$RUNNER_TEMP/probemark"
programs="$home/bin"
if [ "${RUNNER_OS:-}" = Windows ]; then programs="$home/Scripts"; fi
if [ ! -x "$programs/probemark" ]; then
    "$OWN_PYTHON" -m venv "$home"
    "$programs/python" -m pip install --quiet --disable-pip-version-check --no-compile "$GITHUB_ACTION_PATH/../../.."
fi

if [ -n "${INPUT_BASE:-}" ]; then
    base=$INPUT_BASE
elif [ -n "${GITHUB_BASE_REF:-}" ]; then
    base="origin/$GITHUB_BASE_REF..."
elif [[ "${BEFORE_PUSH:-}" =~ [1-9a-f] ]]; then # A new branch has only zeros before it.
    base=$BEFORE_PUSH
else
    base="origin/${DEFAULT_BRANCH:-main}..."
fi

# actions/checkout fetches one commit by default. If these fetches fail, the check says what is missing.
ref=${base%...}
if ! git merge-base --end-of-options "$ref" HEAD >/dev/null 2>&1; then
    deepen=()
    if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=(--unshallow); fi
    git fetch --quiet --tags "${deepen[@]}" origin "+refs/heads/*:refs/remotes/origin/*" "$(git rev-parse HEAD)" || true
    git cat-file -e --end-of-options "$ref" 2>/dev/null || git fetch --quiet --end-of-options origin "$ref" || true
fi

exec "$programs/probemark" check --base="$base" --fail-on="$INPUT_FAIL_ON" --format=github \
    --summary="$GITHUB_STEP_SUMMARY" ${INPUT_SHARD:+"--shard=$INPUT_SHARD"} ${INPUT_PYTHON:+"--python=$INPUT_PYTHON"}
