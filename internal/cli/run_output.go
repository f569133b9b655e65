package cli

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"
)

// stallGrace is how long a reader may take nothing once the call's time is up.
const stallGrace = 500 * time.Millisecond

// An impatientWriter gives up on a reader that has stalled, once ctx has ended. A write to an inherited descriptor
// can't be interrupted, so it is left behind.
type impatientWriter struct {
	ctx     context.Context
	to      io.Writer
	stalled bool
}

func (w *impatientWriter) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, 32<<10) {
		if err := w.writeChunk(bytes.Clone(chunk)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (w *impatientWriter) writeChunk(chunk []byte) error {
	if w.stalled {
		return context.Cause(w.ctx)
	}
	done := make(chan error, 1)
	go func() {
		_, err := w.to.Write(chunk)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-w.ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(stallGrace):
		w.stalled = true
		return context.Cause(w.ctx)
	}
}
