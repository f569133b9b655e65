package cli

import (
	"os"
	"runtime/debug"
)

// scanGCPercent trades memory for time: a scan's heap is mostly syntax trees that stay alive,
// and marking them again and again took a third of a scan.
const scanGCPercent = 250

// ballast puts off the first collections until there is something to collect. It is never touched,
// so it takes no memory itself.
var ballast []byte

func tuneCollectorForScan() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" && ballast == nil {
		ballast = make([]byte, 16<<20)
		debug.SetGCPercent(scanGCPercent)
	}
}
