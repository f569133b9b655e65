package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

const (
	maxPrintedDenials = 100
	// lastDenialsWait is how long wrap waits, at its end, for a client that doesn't read its stderr.
	lastDenialsWait = time.Second
)

// A denialLog writes denials to stderr and to a file. A stderr that nobody reads holds up neither the file nor the server.
type denialLog struct {
	file    *os.File
	queue   chan sandbox.Denial
	printed chan struct{}
}

func newDenialLog(stderr io.Writer, path, allowCommand string) (*denialLog, error) {
	l := &denialLog{queue: make(chan sandbox.Denial, sandbox.MaxDenials), printed: make(chan struct{})}
	if path != "" {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	go func() {
		defer close(l.printed)
		count := 0
		for denial := range l.queue {
			if count++; count <= maxPrintedDenials {
				fmt.Fprintf(stderr, "shellguard: %s\n", denial.Line(allowCommand))
			} else if count == maxPrintedDenials+1 {
				fmt.Fprintf(stderr, "shellguard: after %d denials, no more are shown; --log FILE keeps %d\n", maxPrintedDenials, sandbox.MaxDenials)
			}
		}
	}()
	return l, nil
}

func (l *denialLog) add(denial sandbox.Denial) {
	if l.file != nil {
		_ = json.NewEncoder(l.file).Encode(sandbox.LoggedDenial{Time: time.Now().UTC().Truncate(time.Second), Denial: denial})
	}
	l.queue <- denial
}

func (l *denialLog) close() {
	close(l.queue)
	if l.file != nil {
		l.file.Close()
	}
	select {
	case <-l.printed:
	case <-time.After(lastDenialsWait):
	}
}
