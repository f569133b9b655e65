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
          allow:
            - github.com/mcp-shellguard/shellguard/internal/argv
            - github.com/mcp-shellguard/shellguard/internal/sandbox
            - github.com/mcp-shellguard/shellguard/policies
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/*.go", "**/internal/sandbox/**/*.go", "!$test"]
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
        mcpserver:
          list-mode: lax
          files: ["**/internal/mcpserver/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/audit$
            - github.com/mcp-shellguard/shellguard/guard$
            - github.com/mcp-shellguard/shellguard/internal/report
        hook:
          list-mode: lax
          files: ["**/internal/hook/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/audit$
            - github.com/mcp-shellguard/shellguard/guard$
            - github.com/mcp-shellguard/shellguard/internal/argv
            - github.com/mcp-shellguard/shellguard/internal/report
        doctor:
          list-mode: lax
          files: ["**/internal/doctor/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/guard$
            - github.com/mcp-shellguard/shellguard/internal/sandbox
        clients:
          list-mode: lax
          files: ["**/internal/clients/*.go", "**/internal/clients/**/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/audit$
            - github.com/mcp-shellguard/shellguard/guard$
            - github.com/mcp-shellguard/shellguard/internal/clients
            - github.com/mcp-shellguard/shellguard/internal/packages
            - github.com/mcp-shellguard/shellguard/internal/sandbox
        packages:
          list-mode: lax
          files: ["**/internal/packages/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/guard$
            - github.com/mcp-shellguard/shellguard/internal/sandbox
        bridge:
          list-mode: lax
          files: ["**/internal/bridge/*.go", "!$test"]
          deny: *own
          allow: [github.com/mcp-shellguard/shellguard/guard$]
        leaves:
          list-mode: lax
          files: ["**/internal/argv/*.go", "**/internal/audit/{source,charset,format}/*.go", "!$test"]
          deny: *own
        model:
          list-mode: lax
          files: ["**/internal/audit/{model,regex}/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
        ir:
          list-mode: lax
          files: ["**/internal/audit/ir/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/model
        front-ends:
          list-mode: lax
          files: ["**/internal/audit/lang/*.go", "**/internal/audit/lang/**/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/source
            - github.com/mcp-shellguard/shellguard/internal/audit/lang
        command:
          list-mode: lax
          files: ["**/internal/audit/command/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/argv
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
        domain:
          list-mode: lax
          files: ["**/internal/audit/domain/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/command
        on-domain:
          list-mode: lax
          files: ["**/internal/audit/{compare,symbols,trace,variant}/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/domain
        sink:
          list-mode: lax
          files: ["**/internal/audit/sink/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/command
            - github.com/mcp-shellguard/shellguard/internal/audit/domain
            - github.com/mcp-shellguard/shellguard/internal/audit/trace
            - github.com/mcp-shellguard/shellguard/internal/audit/variant
        interp:
          list-mode: lax
          files: ["**/internal/audit/interp/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/command
            - github.com/mcp-shellguard/shellguard/internal/audit/domain
            - github.com/mcp-shellguard/shellguard/internal/audit/sink
            - github.com/mcp-shellguard/shellguard/internal/audit/compare
            - github.com/mcp-shellguard/shellguard/internal/audit/symbols
        models:
          list-mode: lax
          files: ["**/internal/audit/{builtin,schema,framework,process,store}/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/regex
            - github.com/mcp-shellguard/shellguard/internal/audit/format
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/command
            - github.com/mcp-shellguard/shellguard/internal/audit/domain
            - github.com/mcp-shellguard/shellguard/internal/audit/sink
            - github.com/mcp-shellguard/shellguard/internal/audit/interp
            - github.com/mcp-shellguard/shellguard/internal/audit/schema
            - github.com/mcp-shellguard/shellguard/internal/audit/store
            - github.com/mcp-shellguard/shellguard/internal/audit/compare
            - github.com/mcp-shellguard/shellguard/internal/audit/variant
        solve:
          list-mode: lax
          files: ["**/internal/audit/solve/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/command
            - github.com/mcp-shellguard/shellguard/internal/audit/domain
            - github.com/mcp-shellguard/shellguard/internal/audit/interp
            - github.com/mcp-shellguard/shellguard/internal/audit/sink
            - github.com/mcp-shellguard/shellguard/internal/audit/builtin
            - github.com/mcp-shellguard/shellguard/internal/audit/schema
            - github.com/mcp-shellguard/shellguard/internal/audit/framework
            - github.com/mcp-shellguard/shellguard/internal/audit/process
            - github.com/mcp-shellguard/shellguard/internal/audit/store
            - github.com/mcp-shellguard/shellguard/internal/audit/trace
        rules:
          list-mode: lax
          files: ["**/internal/audit/rules/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/model
            - github.com/mcp-shellguard/shellguard/internal/audit/source
            - github.com/mcp-shellguard/shellguard/internal/audit/command
            - github.com/mcp-shellguard/shellguard/internal/audit/sink
            - github.com/mcp-shellguard/shellguard/internal/audit/solve
            - github.com/mcp-shellguard/shellguard/internal/audit/fix
            - github.com/mcp-shellguard/shellguard/internal/audit/domain
            - github.com/mcp-shellguard/shellguard/internal/audit/trace
        fix:
          list-mode: lax
          files: ["**/internal/audit/fix/*.go", "!$test"]
          deny: *own
          allow:
            - github.com/mcp-shellguard/shellguard/internal/argv
            - github.com/mcp-shellguard/shellguard/internal/audit/ir
            - github.com/mcp-shellguard/shellguard/internal/audit/charset
            - github.com/mcp-shellguard/shellguard/internal/audit/source
            - github.com/mcp-shellguard/shellguard/internal/audit/fix/outline
            - github.com/mcp-shellguard/shellguard/internal/audit/command
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
