package guard

import (
	"testing"
	"time"
)

// StretchTimeout keeps a slow machine from meeting a profile's timeout in a test of its other limits.
func StretchTimeout(t *testing.T, profile Profile) {
	original := profiles[profile]
	stretched := original
	stretched.timeout = 5 * time.Minute
	profiles[profile] = stretched
	t.Cleanup(func() { profiles[profile] = original })
}

// MergingEveryForm runs f with the proof's shortcut for large templates taken at every step.
func MergingEveryForm(f func()) {
	defer func(original int) { plainForms = original }(plainForms)
	plainForms = 0
	f()
}
