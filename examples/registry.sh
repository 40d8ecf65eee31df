#!/bin/sh
# Pushes a function to a registry, and finds it again by its signature. Works in a scratch folder.
set -eu
scratch=$(mktemp -d)
cd "$scratch"
probemark serve --dir shelf --port 0 --json >started.json &
trap 'kill $!; rm -rf "$scratch"' EXIT
until [ -s started.json ]; do kill -0 $! && sleep 0.2; done

printf 'def clamp(n: int, most: int) -> int:\n    return max(0, min(n, most))\n' >limits.py
probemark init --registry "$(cut -d '"' -f 4 started.json)"
probemark hash limits.py:clamp --push
probemark lookup --sig 'def bounded(value: int, limit: int) -> int'
