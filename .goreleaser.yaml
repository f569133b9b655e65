# Writes archives to dist/ and publishes nothing. Off a tag: goreleaser release --snapshot --clean
version: 2
project_name: shellguard

before:
  hooks:
    - mkdir -p .release/completions
    - go run ./internal/notices .release/THIRD_PARTY_LICENSES
    - go build -trimpath -o .release/shellguard ./cmd/shellguard
    - sh -ec 'for shell in bash zsh fish; do .release/shellguard completion $shell > .release/completions/shellguard.$shell; done'
    - sh -ec '.release/shellguard completion powershell > .release/completions/shellguard.ps1'

env: [CGO_ENABLED=0]

builds:
  - &program
    id: shellguard
    binary: shellguard
    main: ./cmd/shellguard
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/mcp-shellguard/shellguard/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: audit
    binary: mcp-shellguard-audit
    main: ./cmd/mcp-shellguard-audit
  - <<: *program
    id: demo
    binary: mcp-stdio-shellguard-demo
    main: ./cmd/mcp-stdio-shellguard-demo
  - <<: *program
    id: server
    binary: mcp-stdio-shellguard
    main: ./cmd/mcp-stdio-shellguard

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*
      - CHANGELOG*
      - docs/*.md
      - policies/*.toml
      - src: .release/THIRD_PARTY_LICENSES
        strip_parent: true
      - src: .release/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "0.0.0-dev.g{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
