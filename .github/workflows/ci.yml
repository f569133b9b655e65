name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      # .ci/run gets tools from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: scan
        uses: ./
        with:
          paths: examples/vulnerable-server
          flows-only: true
          fail-on-findings: false
      - name: The example's injection is in the report
        run: jq --exit-status '.runs[0].results | any(.codeFlows)' "$SARIF_FILE"
        env:
          SARIF_FILE: ${{ steps.scan.outputs.sarif-file }}
