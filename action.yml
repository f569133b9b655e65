name: shellguard
description: Find command injection in MCP servers, and leave a SARIF report for code scanning
branding:
  icon: shield
  color: blue

inputs:
  paths:
    description: Files and folders to scan, one a line
    default: "."
  severity-floor:
    description: Report everything at or above LOW, MEDIUM, HIGH or CRITICAL, and not only what input reaches or may
    default: ""
  flows-only:
    description: Report only the calls that input reaches
    default: "false"
  baseline:
    description: An earlier JSON report, whose findings are left out
    default: ""
  ignore:
    description: Globs of files and folders to skip, one a line
    default: ""
  no-ignore:
    description: Also read node_modules, vendor, what .gitignore ignores, and the like
    default: "false"
  no-pragmas:
    description: Disregard shellguard:ignore comments and the checkout's .shellguard.toml
    default: "false"
  config:
    description: A project file to use in place of .shellguard.toml
    default: ""
  sarif-file:
    description: Where to write the SARIF report
    default: shellguard.sarif
  fail-on-findings:
    description: Fail the step if there are findings. An incomplete scan fails it either way
    default: "true"

outputs:
  sarif-file:
    description: The path of the SARIF report, or empty if none was written
    value: ${{ steps.scan.outputs.sarif-file }}
  exit-code:
    description: The scanner's exit code, 0 for a clean scan, 1 for findings and 2 for an error
    value: ${{ steps.scan.outputs.exit-code }}

runs:
  using: composite
  steps:
    # A Go that is there stays, since the job's later steps may count on its version.
    - id: go
      shell: bash
      run: if ! command -v go > /dev/null; then echo missing=true >> "$GITHUB_OUTPUT"; fi
    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false
    # Inputs travel as variables, and never as part of a script.
    - id: scan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/scan.sh"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SEVERITY_FLOOR: ${{ inputs.severity-floor }}
        INPUT_FLOWS_ONLY: ${{ inputs.flows-only }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_NO_IGNORE: ${{ inputs.no-ignore }}
        INPUT_NO_PRAGMAS: ${{ inputs.no-pragmas }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_FAIL_ON_FINDINGS: ${{ inputs.fail-on-findings }}
