#!/usr/bin/env bash
# The work of action.yml: builds the scanner from the action's own source and runs it.
set -euo pipefail

refuse() {
  echo "::error title=shellguard::$1"
  exit 2
}

# is_on NAME VALUE. A misspelt value must not pass for "false".
is_on() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE) return 1 ;;
    *) refuse "the input $1 must be true or false" ;;
  esac
}

# add_lines PREFIX TEXT adds an argument for each line that isn't blank.
add_lines() {
  local line
  while read -r line; do
    if [[ -n $line ]]; then args+=("$1$line"); fi
  done <<< "${2//$'\r'/}"
}

args=()
if [[ -n $INPUT_SEVERITY_FLOOR ]]; then args+=("--severity-floor=$INPUT_SEVERITY_FLOOR"); fi
if [[ -n ${INPUT_CONFIG-} ]]; then args+=("--config=$INPUT_CONFIG"); fi
if is_on flows-only "$INPUT_FLOWS_ONLY"; then args+=(--flows-only); fi
if is_on no-ignore "$INPUT_NO_IGNORE"; then args+=(--no-ignore); fi
if is_on no-pragmas "$INPUT_NO_PRAGMAS"; then args+=(--no-pragmas); fi
if [[ -n $INPUT_BASELINE ]]; then args+=("--baseline=$INPUT_BASELINE"); fi
add_lines --ignore= "$INPUT_IGNORE"
args+=(--)
add_lines "" "$INPUT_PATHS"

exit_on_findings=0
if is_on fail-on-findings "$INPUT_FAIL_ON_FINDINGS"; then exit_on_findings=1; fi
if [[ -z $INPUT_SARIF_FILE || $INPUT_SARIF_FILE == *[$'\r\n']* ]]; then refuse "the input sarif-file must be one path"; fi

scratch=$(mktemp -d "$RUNNER_TEMP/shellguard.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
# The job's own Go settings are meant for its own code.
(cd "$GITHUB_ACTION_PATH" && GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-buildvcs=false GOOS='' GOARCH='' CGO_ENABLED=0 \
  go build -trimpath -o "$scratch/" ./cmd/shellguard)

# The log shows scanned code, which must not be taken for workflow commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
status=0
"$scratch/shellguard" scan --format=sarif "--output=$scratch/report" "${args[@]}" 2> "$scratch/stderr" || status=$?
if [[ -f $scratch/report ]]; then
  CLICOLOR_FORCE=1 "$scratch/shellguard" scan "${args[@]}" 2>&1 || true
else
  cat "$scratch/stderr"
fi
echo "::$token::"

echo "exit-code=$status" >> "$GITHUB_OUTPUT"
if [[ ! -f $scratch/report ]]; then refuse "the scan did not run"; fi
if [[ -d $INPUT_SARIF_FILE ]]; then refuse "the input sarif-file names a folder"; fi
mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
# Moved, so that a link of that name in the checkout is replaced and not written through.
mv -f -- "$scratch/report" "$INPUT_SARIF_FILE"
echo "sarif-file=$INPUT_SARIF_FILE" >> "$GITHUB_OUTPUT"

# Exit code 1 doesn't tell whether the scan was complete, but the report does.
if grep -Eq '^ *"executionSuccessful": false' -- "$INPUT_SARIF_FILE"; then refuse "the scan was incomplete"; fi
if ((status > 1)); then refuse "the scan left calls undecided"; fi
if ((status == 1)); then exit "$exit_on_findings"; fi
