package cli

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

const (
	// progressInterval is also the delay before the first update, so that a quick scan shows none.
	progressInterval = 250 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// showProgress keeps one line of a terminal up to date, until stop erases it.
func showProgress(terminal io.Writer) (update func(done, total int), stop func()) {
	var latest atomic.Pointer[[2]int]
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		start := time.Now()
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		erase := ""
		for {
			select {
			case <-stopping:
				fmt.Fprint(terminal, erase)
				return
			case <-ticker.C:
				erase = eraseLine
				fmt.Fprintf(terminal, "%s%s (%d s)", erase, describeProgress(latest.Load()), time.Since(start)/time.Second)
			}
		}
	}()
	return func(done, total int) { latest.Store(&[2]int{done, total}) },
		func() { close(stopping); <-stopped }
}

func describeProgress(counts *[2]int) string {
	switch {
	case counts == nil:
		return "Scanning"
	case counts[0] < counts[1]:
		return fmt.Sprintf("Scanning: %d of %d files", counts[0], counts[1])
	}
	return "Tracing flows"
}
