package bridge

// The npm package's tests drive this package as its users do. These cover what that client never sends.

import (
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

func TestServeStopsAtARequestThatItDoesNotUnderstand(t *testing.T) {
	for input, want := range map[string]string{
		`{"op":"entry","id":1,"entry":{"toolName":"a","denyPatterns":["x"]}}`: "denyPatterns",
		`{"op":"run","id":1,"call":{"args":[1]}}`:                             "cannot unmarshal number",
		`hello`: "invalid character",
	} {
		if err := Serve(t.Context(), strings.NewReader(input), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", input, err, want)
		}
	}
}

func TestServeEndsQuietlyWhenTheClientDiesInMidRequest(t *testing.T) {
	if err := Serve(t.Context(), strings.NewReader(`{"op":"ru`), io.Discard); err != nil {
		t.Error(err)
	}
}

func TestAPositiveTimeNeverBecomesNoLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ms := rapid.Float64Min(5e-324).Draw(t, "ms")
		if got := milliseconds(ms); got <= 0 {
			t.Fatalf("milliseconds(%v) = %v", ms, got)
		}
	})
}

func TestInheritedReplaysExpire(t *testing.T) {
	fresh, stale := guard.Call{Command: "fresh", BlockOnReplay: true}, guard.Call{Command: "stale", BlockOnReplay: true}
	w := newWindow(windowSpec{Size: 2, MaxAgeMs: 3_600_000, Seen: map[string]int64{
		fresh.Hash(): time.Now().UnixMilli(),
		stale.Hash(): time.Now().Add(-2 * time.Hour).UnixMilli(),
	}})
	if _, err := w.admit(fresh, fresh.Hash()); err == nil {
		t.Error("a recent call was admitted again")
	}
	if isReplay, err := w.admit(stale, stale.Hash()); isReplay || err != nil {
		t.Errorf("an expired call: got %v, %v", isReplay, err)
	}
}
