package guard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/text/unicode/norm"
)

// Hash gives the call's canonical hash, which covers Command, Args, Cwd and Env. Calls that differ only by Unicode
// compatibility forms or invisible characters have the same hash. A call with Params is recorded as the arguments and
// the input that they come to, whose hash [Guard.Check] gives.
func (c Call) Hash() string { return c.hash(nil) }

func (c Call) hash(stdin *string) string {
	canonical := struct {
		Executable string      `json:"executable"`
		Args       []string    `json:"args"`
		Cwd        *string     `json:"cwd"`
		Env        [][2]string `json:"env"`
		Stdin      *string     `json:"stdin,omitempty"`
	}{Executable: normalize(c.Command), Args: []string{}, Env: [][2]string{}}
	for _, arg := range c.Args {
		canonical.Args = append(canonical.Args, normalize(arg))
	}
	if c.Cwd != "" {
		canonical.Cwd = new(normalize(c.Cwd))
	}
	if stdin != nil {
		canonical.Stdin = new(normalize(*stdin))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		canonical.Env = append(canonical.Env, [2]string{normalize(name), normalize(c.Env[name])})
	}
	// Without HTML escapes and with U+2028 and U+2029 stripped, this is how JSON.stringify spells it.
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(canonical) // strings always encode
	sum := sha256.Sum256(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
	return hex.EncodeToString(sum[:])
}

func normalize(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 0x200B <= r && r <= 0x200D, 0x2028 <= r && r <= 0x202E, 0x2061 <= r && r <= 0x2064, 0x2066 <= r && r <= 0x2069, r == 0xFEFF:
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}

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
