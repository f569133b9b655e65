package bridge

// The npm package's tests drive this package as its users do. These cover what that client never sends.

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestServeStopsAtARequestThatItDoesNotUnderstand(t *testing.T) {
	for input, want := range map[string]string{
		`{"op":"run","id":1,"denyPatterns":["x"]}`: "denyPatterns",
		`{"op":"run","id":1,"call":{"args":[1]}}`:  "cannot unmarshal number",
		`hello`: "invalid character",
	} {
		if err := Serve(t.Context(), strings.NewReader(input+"\n"), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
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
