package guard

import (
	"cmp"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A ReplayWindow remembers the hashes of recent calls. The zero value has the default size and lifetime.
type ReplayWindow struct {
	mutex    sync.Mutex
	size     int
	lifetime time.Duration
	lastSeen *simplelru.LRU[string, time.Time]
}

// NewReplayWindow returns a window that holds up to size hashes, each for lifetime after it was last seen; the least
// recently seen goes first. Values of zero or less mean 1,000 and an hour.
func NewReplayWindow(size int, lifetime time.Duration) *ReplayWindow {
	return &ReplayWindow{size: max(size, 0), lifetime: max(lifetime, 0)}
}

// ReplayStatus says whether a call has been seen.
type ReplayStatus struct {
	CanonicalHash string `json:"canonicalHash"`
	IsReplay      bool   `json:"isReplay"`
	// LastSeenAtMs is in milliseconds since 1970.
	LastSeenAtMs int64 `json:"lastSeenAtMs,omitempty"`
	// WindowSize is how many hashes the window holds now.
	WindowSize int `json:"windowSize"`
}

// Check looks up the call's [Call.Hash] and records nothing. A nil window has seen no call. A guard records a call
// that has no Command under its entry's executable, which [Guard.Check] fills in and this does not.
func (w *ReplayWindow) Check(call Call) ReplayStatus {
	return w.observe(call.Hash(), func(bool) bool { return false })
}

// Record is Check, but then enters the call as if it had run.
func (w *ReplayWindow) Record(call Call) ReplayStatus {
	return w.observe(call.Hash(), func(bool) bool { return true })
}

// observe looks a hash up and records it if shouldRecord says so, in one step, so that of two equal calls made at once
// only one is the first.
func (w *ReplayWindow) observe(hash string, shouldRecord func(isReplay bool) bool) ReplayStatus {
	status := ReplayStatus{CanonicalHash: hash}
	if w == nil {
		return status
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.lastSeen == nil {
		w.lifetime = cmp.Or(w.lifetime, time.Hour)
		w.lastSeen, _ = simplelru.NewLRU[string, time.Time](cmp.Or(w.size, 1000), nil) // fails only for a size below 1
	}
	now := time.Now()
	for _, seen, ok := w.lastSeen.GetOldest(); ok && now.Sub(seen) >= w.lifetime; _, seen, ok = w.lastSeen.GetOldest() {
		w.lastSeen.RemoveOldest()
	}
	if seen, ok := w.lastSeen.Peek(hash); ok {
		status.IsReplay, status.LastSeenAtMs = true, seen.UnixMilli()
	}
	if shouldRecord(status.IsReplay) {
		w.lastSeen.Add(hash, now)
	}
	status.WindowSize = w.lastSeen.Len()
	return status
}

// Replay gives the guard's window, or nil if it is off.
func (g *Guard) Replay() *ReplayWindow { return g.replay }
