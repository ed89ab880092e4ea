name: Full tests

on: workflow_dispatch

permissions:
  contents: read

jobs:
  full:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # The lab needs Debian, root and namespaces.
    container:
      image: node:20-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The checkout belongs to the runner's user, and the package stage clones it.
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
        # ssh2's optional add-ons are not in the bundle, and take long to compile.
        env:
          CC: 'false'
          CXX: 'false'
      - run: npm run test:full
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: screenshots
          path: out/screenshots
