name: check
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # Tests open what earlier releases stored.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Allow the network namespaces that isolate the hosts under test
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the test tools and run `just check`
        run: bash .ci/run
