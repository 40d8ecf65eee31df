# All checks on Linux. On macOS and Windows, the README's first command and the tests that must pass everywhere.
name: ci
on:
  push:
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # .ci/run takes Chromium, PostgreSQL and Wine from Debian.
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global safe.directory '*' && .ci/run
      - run: .ci/run thorough
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python .ci/dev.py probemark demo
      - run: python .ci/dev.py probemark doctor
      - run: python .ci/dev.py pytest -q tests/platforms
