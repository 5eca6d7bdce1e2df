# Lints and tests, as `.ci/run` does on any Debian machine.
name: Test

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    container: node:20-bookworm
    timeout-minutes: 90
    env:
      CCACHE_DIR: /tmp/caches/ccache
      THINKCAP_CACHE: /tmp/caches/thinkcap
    steps:
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: /tmp/caches
          key: test-${{ hashFiles('vendor/**', 'scripts/models/**') }}
      - run: .ci/run
