package mcpserver

import (
	"bytes"
	"slices"
)

const chunkBytes = 16 << 10

// ends is a writer that holds on to at least its first and its last keep bytes, and to little more. keep may be lowered.
type ends struct {
	keep int
	// All chunks but the last are full, and what was dropped lies before chunks[gap].
	chunks       [][]byte
	gap, dropped int
	size         int
}

func endsOf(text string) *ends { return &ends{chunks: [][]byte{[]byte(text)}, size: len(text)} }

func (e *ends) Write(data []byte) (int, error) {
	e.add(data)
	return len(data), nil
}

func (e *ends) add(data []byte) {
	e.size += len(data)
	for len(data) > 0 {
		switch last := len(e.chunks) - 1; {
		case last < 0:
			e.chunks = append(e.chunks, nil)
		case len(e.chunks[last]) == chunkBytes:
			e.chunks = append(e.chunks, make([]byte, 0, chunkBytes))
		}
		last := &e.chunks[len(e.chunks)-1]
		n := min(len(data), chunkBytes-len(*last))
		*last, data = append(*last, data[:n]...), data[n:]
		e.trim()
	}
}

func (e *ends) trim() {
	perEnd := e.keep/chunkBytes + 1
	from, to := perEnd, len(e.chunks)-perEnd-1
	if e.dropped > 0 {
		from, to = min(from, e.gap), max(to, e.gap)
	}
	if from < to {
		e.chunks, e.gap, e.dropped = slices.Delete(e.chunks, from, to), from, e.dropped+(to-from)*chunkBytes
	}
}

// kept gives both ends, joined.
func (e *ends) kept() []byte {
	if len(e.chunks) == 1 {
		return e.chunks[0]
	}
	return bytes.Join(e.chunks, nil)
}
