// Package policies holds the policy files that ship with shellguard, which guard.LoadPolicy knows as "builtin:NAME".
package policies

import "embed"

// Files holds NAME.toml for each.
//
//go:embed *.toml
var Files embed.FS
