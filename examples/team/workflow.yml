# Copy to .github/workflows/. Here probemark is a submodule at tools/probemark; from a repository on GitHub,
# write `uses: OWNER/probemark/.github/actions/check@REF`.
name: behavior
on: pull_request
permissions:
  contents: read
jobs:
  probemark:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - run: python3 -m venv .venv && .venv/bin/pip install .
      - uses: ./tools/probemark/.github/actions/check
        with:
          fail-on: witness
          shard: ${{ matrix.shard }}/2
