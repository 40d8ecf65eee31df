#!/bin/sh
# An edit behind a check digit, which a search seldom gets past and a test does at once. Works in a scratch folder.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

write() {
    cat >passes.py <<END
import zlib


def free_minutes(code, rides):
    if zlib.crc32(f"pass {code[:-9]}".encode()) != int(code[-8:], 16):
        raise ValueError("forged pass")
    return 45 if rides $1 20 else 30
END
}
write ">"
cat >tests.py <<'END'
import zlib

from passes import free_minutes

assert free_minutes(f"annual-{zlib.crc32(b'pass annual'):08x}", 3) == 30
END
git init --quiet && git add . && git -c user.name=example -c user.email=example@example.invalid commit --quiet -m Passes

# A program that goes on running: `attach` stores what it has called so far.
probemark capture -- python3 -c 'import tests, time; time.sleep(60)' &
server=$!
until probemark attach $server 2>/dev/null | grep "Recorded 1 call"; do sleep 1; done
kill $server
wait $server || true

write ">="
probemark verify --base HEAD "$@" -- python3 tests.py
