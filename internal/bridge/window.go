package bridge

import (
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

type windowSpec struct {
	Size     int     `json:"size"`
	MaxAgeMs float64 `json:"maxAgeMs"`
	// Seen holds the hashes that earlier children recorded, each with its time in milliseconds since 1970.
	Seen map[string]int64 `json:"seen"`
}

// A window is a replay window that also knows what its predecessors saw, so that a child's death lets no replay through.
type window struct {
	current *guard.ReplayWindow
	maxAge  time.Duration
	earlier map[string]int64
}

func newWindow(spec windowSpec) *window {
	maxAge := milliseconds(spec.MaxAgeMs)
	return &window{guard.NewReplayWindow(spec.Size, maxAge), maxAge, spec.Seen}
}

func (w *window) seenEarlier(hash string) (atMs int64, seen bool) {
	atMs, seen = w.earlier[hash]
	return atMs, seen && time.Since(time.UnixMilli(atMs)) < w.maxAge
}

func (w *window) check(call guard.Call) guard.ReplayStatus {
	if w == nil {
		return guard.ReplayStatus{CanonicalHash: call.Hash()}
	}
	status := w.current.Check(call)
	if atMs, seen := w.seenEarlier(status.CanonicalHash); seen {
		status.IsReplay, status.LastSeenAtMs = true, atMs
	}
	for hash := range w.earlier {
		if _, seen := w.seenEarlier(hash); seen {
			status.WindowSize++
		}
	}
	return status
}

// admit takes a call that the guard would run, and hands its hash over to the current window unless it is refused.
func (w *window) admit(call guard.Call, hash string) (isReplay bool, err error) {
	atMs, seen := w.seenEarlier(hash)
	if seen && call.BlockOnReplay {
		return true, &guard.Error{
			Code: guard.CodeDenied, Message: call.ToolName + ": the call is a replay",
			Meta: guard.Meta{"toolName": call.ToolName, "canonicalHash": hash, "isReplay": true, "lastSeenAtMs": atMs},
		}
	}
	delete(w.earlier, hash)
	return seen, nil
}
