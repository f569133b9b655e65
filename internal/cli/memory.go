package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A scan's heap is mostly syntax trees that stay alive, and with Go's default of collecting at twice
// the live heap, marking them again and again took a third of a scan. So a small heap gets
// more room than that, and a large one less.
const (
	minHeadroom = 64 << 20
	maxHeadroom = 192 << 20
)

var tuneCollectorForScan = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		setHeadroom(struct{}{})
	}
})

// setHeadroom runs again after each collection.
func setHeadroom(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), 4<<20)
	headroom := max(min(max(3*live, minHeadroom), maxHeadroom), live/2)
	debug.SetGCPercent(int(100 * headroom / live))
	runtime.AddCleanup(new([32]byte), setHeadroom, struct{}{})
}
