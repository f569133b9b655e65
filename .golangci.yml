version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import rules of docs/architecture.md. Each list names what a package may import from this module.
    depguard:
      rules:
        cmd:
          list-mode: lax
          files: ["**/cmd/*/*.go", "!$test"]
          deny: &own [{ pkg: github.com/mcp-shellguard/shellguard, desc: see docs/architecture.md }]
          allow: [github.com/mcp-shellguard/shellguard/internal/cli]
        guard:
          list-mode: lax
          files: ["${base-path}/guard/*.go", "!$test"]
          deny:
            - { pkg: github.com/mcp-shellguard/shellguard, desc: see docs/architecture.md }
            - { pkg: github.com/modelcontextprotocol, desc: a program that imports guard links no MCP SDK }
          allow: [github.com/mcp-shellguard/shellguard/internal/sandbox]
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/*.go", "!$test"]
          deny: *own
          allow: [github.com/mcp-shellguard/shellguard/internal/sandbox/]
        audit:
          list-mode: lax
          files: ["${base-path}/audit/*.go", "!$test"]
          deny: *own
          allow: [github.com/mcp-shellguard/shellguard/internal/audit/]
        report:
          list-mode: lax
          files: ["**/internal/report/*.go", "!$test"]
          deny: *own
          allow: [github.com/mcp-shellguard/shellguard/audit$]
        adapters:
          list-mode: lax
          files: ["**/internal/mcpserver/*.go", "**/internal/hook/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/audit$
            - github.com/mcp-shellguard/shellguard/guard$
            - github.com/mcp-shellguard/shellguard/internal/report
        bridge:
          list-mode: lax
          files: ["**/internal/bridge/*.go", "!$test"]
          deny: *own
          allow: [github.com/mcp-shellguard/shellguard/guard$]
        leaves:
          list-mode: lax
          files: ["**/internal/audit/{source,ir,charset}/*.go", "!$test"]
          deny: *own
        front-ends:
          list-mode: lax
          files: ["**/internal/audit/lang/**/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/source
            - github.com/mcp-shellguard/shellguard/internal/audit/lang
        flow:
          list-mode: lax
          files: ["**/internal/audit/{flow,command}/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/command
        rules:
          list-mode: lax
          files: ["**/internal/audit/rules/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/source
            - github.com/mcp-shellguard/shellguard/internal/audit/flow
            - github.com/mcp-shellguard/shellguard/internal/audit/command
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
