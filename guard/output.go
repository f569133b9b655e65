package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
)

// cappedWriter passes on a number of bytes, and fails with a code at the first one more.
type cappedWriter struct {
	to        io.Writer
	remaining int64
	overflow  Code
}

func (w *cappedWriter) Write(data []byte) (int, error) {
	n, err := w.to.Write(data[:min(int64(len(data)), w.remaining)])
	w.remaining -= int64(n)
	if err == nil && n < len(data) {
		err = w.overflow
	}
	return n, err
}

type hashingWriter struct {
	io.Writer
	hash hash.Hash
}

func newHashingWriter(to io.Writer) hashingWriter {
	if to == nil {
		to = io.Discard
	}
	h := sha256.New()
	return hashingWriter{io.MultiWriter(to, h), h}
}

func (w hashingWriter) sum() string { return hex.EncodeToString(w.hash.Sum(nil)) }

// tailWriter keeps the end of what passes through it.
type tailWriter struct {
	to   io.Writer
	tail []byte
}

func (w *tailWriter) Write(data []byte) (int, error) {
	const kept = 8 << 10
	w.tail = append(w.tail, data[max(0, len(data)-kept):]...)
	w.tail = w.tail[max(0, len(w.tail)-kept):]
	return w.to.Write(data)
}
