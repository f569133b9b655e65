//go:build !linux

package main

import "os"

// peakBytes is measured on Linux alone.
func peakBytes(*os.ProcessState) int64 { return 0 }
