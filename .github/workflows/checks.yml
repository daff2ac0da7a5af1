name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  nox:
    runs-on: ubuntu-latest
    # Debian, for its Chromium.
    container: python:3.11-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        session: [lint, contracts, mutants, diagnose, boundary, engine-bridge, pilot, seams, install]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      # The real board is not in this repository, and under CI=true its absence fails.
      # Without it those tests skip; give them PILOT_SHARED and drop CI=false to run them.
      - run: CI=false .ci/run --session ${{ matrix.session }}
