# A flow can cross files, so the hooks scan the whole tree whenever a source file is part of a commit.
# A file without an extension may be a script.
- id: shellguard
  name: shellguard
  description: Find command injection in MCP servers. pre-commit builds the scanner.
  language: golang
  entry: shellguard scan
  files: '(\.([cm]?[jt]s|[jt]sx|pyw?|go)|(^|/)([^./]+|package\.json|\.shellguard\.toml))$'
  pass_filenames: false
- id: shellguard-system
  name: shellguard
  description: Find command injection in MCP servers, with the shellguard that is on PATH.
  language: system
  entry: shellguard scan
  files: '(\.([cm]?[jt]s|[jt]sx|pyw?|go)|(^|/)([^./]+|package\.json|\.shellguard\.toml))$'
  pass_filenames: false
