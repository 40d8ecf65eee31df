#!/bin/sh
# Two branches that git merges cleanly, though together they give the discount twice. Works in a scratch folder.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
commit() { git add . && git -c user.name=example -c user.email=example@example.invalid commit --quiet -m "$1"; }

git init --quiet --initial-branch=main
printf 'def price(rides: int) -> int:\n    return rides * 300\n' >prices.py
printf 'from prices import price\n\n\ndef bill(rides: int) -> int:\n    return price(rides)\n' >bills.py
commit "Charge for rides"

git switch --quiet --create prices
printf 'def price(rides: int) -> int:\n    return rides * 300 - (500 if rides >= 10 else 0)\n' >prices.py
commit "Give regulars a discount"

git switch --quiet --create bills main
printf 'from prices import price\n\n\ndef bill(rides: int) -> int:\n    return price(rides) - (500 if rides >= 10 else 0)\n' >bills.py
commit "Give regulars a discount"

probemark merge-check main --ours bills --theirs prices "$@"
