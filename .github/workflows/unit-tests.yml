name: Unit tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  unit:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    # Each system keeps its own shell. Bash on Windows would put Git's ssh before Microsoft's.
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # ssh2's optional add-ons are not in the bundle, and take long to compile.
      - run: npm ci --ignore-scripts
      - run: npm run build
      - run: ssh -V
      - run: npm test unit
