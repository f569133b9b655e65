package guard_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/guard"
)

func TestALongArgumentIsHashedAsAWhole(t *testing.T) {
	// The padding puts each of these bytes, in turn, where a piece would end.
	const written, normal = "e\u0301\u1100\u1161\ufb01\u200b\"", `é가fi\"`
	for pad := range len(written) {
		start := strings.Repeat("a", pad)
		call := guard.Call{Command: "x", Args: []string{"", start + strings.Repeat(written, 3000)}}
		text := `{"executable":"x","args":["","` + start + strings.Repeat(normal, 3000) + `"],"cwd":null,"env":[]}`
		if call.Hash() != fmt.Sprintf("%x", sha256.Sum256([]byte(text))) {
			t.Errorf("it differs after %d bytes of padding", pad)
		}
	}
}
