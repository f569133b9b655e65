package mcpserver

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/guard"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestPatternCostBoundsWhatTheGuardHolds(t *testing.T) {
	const copies = 8
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range []string{
		"log", `[\w./-]+`, `[^/]+`, strings.Repeat("[a-z]{1000}", 5), `[a-z]{0,400}`, `\pL{200}`, `\pL\pN\pS\pP`, `(\w|-x|é){50}`, `((a?){20}b){20}`,
		`(?i)` + strings.Repeat("k", 900), strings.Repeat("-", 900), `.{900}`, `(\pL|\pN|\pS){0,30}`, strings.Repeat("()", 400), `a*b*c*d*e*f*g*h*i*j*k*l*m*`,
	} {
		var registry guard.Registry
		before := liveHeap()
		if err := registry.Register(guard.Entry{ToolName: "t", Executable: self, ArgsPatterns: slices.Repeat([]string{pattern}, copies)}); err != nil {
			t.Fatal(err)
		}
		if held := (liveHeap() - before) / copies; held > patternCost(pattern) {
			t.Errorf("%.30s holds %d bytes, and costs %d", pattern, held, patternCost(pattern))
		}
		runtime.KeepAlive(&registry)
	}
}
