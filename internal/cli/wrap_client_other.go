//go:build !linux

package cli

// stdoutHasNoReader is never asked here, where wrap runs nothing.
func stdoutHasNoReader() bool { return false }
