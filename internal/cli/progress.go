package cli

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/clipperhouse/displaywidth"

	"github.com/mcp-shellguard/shellguard/internal/report"
)

const (
	// progressInterval is also the delay before the first update, so that quick work shows none.
	progressInterval = 250 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// A statusLine says on a terminal what is being done, until stop erases it.
type statusLine struct {
	text              atomic.Value
	stopping, stopped chan struct{}
}

func showStatus(text string) *statusLine {
	s := &statusLine{stopping: make(chan struct{}), stopped: make(chan struct{})}
	s.set(text)
	go func() {
		defer close(s.stopped)
		if takesEscapes(os.Stderr) {
			s.draw()
		}
	}()
	return s
}

func (s *statusLine) draw() {
	start, erase := time.Now(), ""
	for ticks := time.Tick(progressInterval); ; erase = eraseLine {
		select {
		case <-s.stopping:
			fmt.Fprint(os.Stderr, erase)
			return
		case <-ticks:
			text := fmt.Sprintf("%s (%d s)", report.Visible(s.text.Load().(string)), time.Since(start)/time.Second)
			// A line that wraps can't be erased.
			if columns := displayOptions(os.Stderr).Width; columns > 0 {
				text = displaywidth.TruncateString(text, columns-1, "...")
			}
			fmt.Fprint(os.Stderr, eraseLine+text)
		}
	}
}

func (s *statusLine) set(text string) { s.text.Store(text) }

func (s *statusLine) countFiles(done, total int) {
	if done < total {
		s.set(fmt.Sprintf("Scanning: %d of %d files", done, total))
	} else {
		s.set("Tracing flows")
	}
}

func (s *statusLine) stop() {
	close(s.stopping)
	<-s.stopped
}
