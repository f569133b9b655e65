package protect

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// maxLogBytes bounds a server's log, to which each of its starts adds.
const maxLogBytes = 1 << 20

// ReadDenials gives the distinct denials in a log, the earliest first.
func ReadDenials(log string) (denials []sandbox.Denial, err error) {
	data, err := os.ReadFile(log)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(data)) {
		var logged sandbox.LoggedDenial
		// A line is cut short where the disk was full.
		if json.Unmarshal([]byte(line), &logged) == nil && !seen[logged.String()] {
			seen[logged.String()], denials = true, append(denials, logged.Denial)
		}
	}
	return denials, err
}

// PrepareLog makes the folder of a server's log, and starts a full log anew. What is still denied will be logged again.
func PrepareLog(log string) error {
	if info, err := os.Stat(log); err == nil && info.Size() > maxLogBytes {
		return os.Truncate(log, 0)
	}
	return os.MkdirAll(filepath.Dir(log), 0o700)
}

// Lacking gives the grants that a denial asks for, less those that are held.
func Lacking(denial sandbox.Denial, held []clients.Grant) (grants []clients.Grant) {
	for _, advice := range denial.Grants {
		grant := Anchor(clients.Grant{Flag: advice.Flag, Value: advice.Value}, "/")
		if !slices.ContainsFunc(held, func(other clients.Grant) bool { return covers(other, grant, denial.Why != "") }) {
			grants = append(grants, grant)
		}
	}
	return grants
}

// covers reports whether one grant makes another needless. A protected path is lifted only by a grant of its own.
func covers(held, wanted clients.Grant, protected bool) bool {
	if held == wanted || held.Flag == "network" && wanted.Flag == "host" {
		return true
	}
	sameAccess := wanted.Flag == "read" && slices.Contains([]string{"root", "read", "write"}, held.Flag) || wanted.Flag == "write" && held.Flag == "write"
	return sameAccess && !protected && sandbox.Inside(clients.RealPath(held.Value), wanted.Value)
}
