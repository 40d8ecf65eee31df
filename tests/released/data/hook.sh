#!/bin/sh
# Written by `probemark install-hook`, version 1. `probemark install-hook --remove` takes it out.
kept="$(dirname "$0")/pre-commit.before-probemark"
if [ -x "$kept" ]; then "$kept" "$@" || exit; fi
git rev-parse --quiet --verify HEAD >/dev/null || exit 0  # A first commit has nothing to be compared with.
if [ -x PYTHON ]; then set -- PYTHON -P -m probemark; else set -- probemark; fi
"$@" check --staged --fail-on witness && exit
echo "probemark stopped this commit. To commit anyway: git commit --no-verify" >&2
exit 1
