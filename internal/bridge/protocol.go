package bridge

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A request is one line of JSON from the client, which PayloadBytes follow. npm/src/child.ts is the other side.
type request struct {
	// Op is one of:
	//   - "entry" and "forget", whose ID is an entry's;
	//   - "run", "start", "check", "status", "trust" and "hash", whose ID names them in the frames of their reply;
	//   - "cancel", "input", "kill", "read" and "close", whose ID is that of a "run" or a "start".
	Op string `json:"op"`
	ID uint32 `json:"id"`
	// Environment is the client's, where it differs from the last one sent.
	Environment map[string]string `json:"environment"`
	// Dir is the client's working directory.
	Dir string `json:"dir"`

	Pin     string `json:"pin"`
	EntryID uint32 `json:"entryId"`
	settings
	Call call `json:"call"`
	// LastSeenAtMs is set if the client's replay window holds the call's hash.
	LastSeenAtMs *float64 `json:"lastSeenAtMs"`
	// Stdout and Stderr ask for the output as well as its hashes.
	Stdout bool `json:"stdout"`
	Stderr bool `json:"stderr"`

	// Signal is a number, or zero to end every process of the command.
	Signal int `json:"signal"`
	// Stream is the kind of frame that "read" and "close" are about.
	Stream       byte   `json:"stream"`
	PayloadBytes uint32 `json:"payloadBytes"`
	payload      []byte
}

type settings struct {
	Roots        []string `json:"roots"`
	Unconfined   bool     `json:"unconfined"`
	CgroupParent string   `json:"cgroupParent"`
	DenyRead     []string `json:"denyRead"`
	DenyWrite    []string `json:"denyWrite"`
	Policies     []string `json:"policies"`
	// Replay says that the client records calls. It holds the hashes, so that they outlast this process.
	Replay bool `json:"replay"`
}

// decodeStrictly refuses a setting that it doesn't understand, which might be a restriction.
func decodeStrictly(in io.Reader, into any) error {
	decoder := json.NewDecoder(in)
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	return decoder.Decode(into)
}

type call struct {
	guard.Call
	TimeoutMs float64 `json:"timeoutMs"`
	HasStdin  bool    `json:"hasStdin"`
}

func (c call) toGuard() guard.Call {
	c.Timeout = milliseconds(c.TimeoutMs)
	if c.HasStdin {
		c.Stdin = strings.NewReader("") // enough for a check
	}
	return c.Call
}

// milliseconds rounds up, since zero would mean no limit, and stops short of overflowing.
func milliseconds(ms float64) time.Duration {
	return time.Duration(math.Ceil(min(ms*float64(time.Millisecond), 1<<62)))
}

// A reply frame is a kind, the request's id, the payload's length (both 32 bits, big-endian) and the payload. Output
// travels as it is: escaped as JSON, a profile's 100 MB could pass the longest string that Node can hold.
const (
	frameResult     byte = iota // JSON; the request's last frame
	frameError                  // JSON; the request's last frame
	frameStdout                 // bytes; none at the end of a long-running command's stream
	frameStderr                 // the same
	frameStarted                // a long-running command's process id
	frameWantsInput             // nothing; it asks for one "input"
)

type frameWriter struct {
	mutex sync.Mutex
	out   io.Writer
}

func (w *frameWriter) send(kind byte, id uint32, payload []byte) error {
	frame := append(make([]byte, 0, 9+len(payload)), kind)
	frame = binary.BigEndian.AppendUint32(frame, id)
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(payload)))
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, err := w.out.Write(append(frame, payload...))
	return err
}

// reply sends a request's last frame. If that fails the client is gone, which the end of its requests will tell.
func (w *frameWriter) reply(id uint32, result any, err error) {
	kind := frameResult
	if err != nil {
		kind, result = frameError, asGuardError(err, guard.CodeStartFailed)
	}
	payload, _ := json.Marshal(result) // the guard's results hold only strings, numbers and lists
	_ = w.send(kind, id, payload)
}

func asGuardError(err error, otherwise guard.Code) *guard.Error {
	if known, ok := errors.AsType[*guard.Error](err); ok {
		return known
	}
	return &guard.Error{Message: err.Error(), Code: otherwise, Meta: guard.Meta{}}
}

// stream gives a writer that makes frames of one kind, or nil if they are not wanted.
func (w *frameWriter) stream(wanted bool, kind byte, id uint32) io.Writer {
	if !wanted {
		return nil
	}
	return streamWriter(func(data []byte) error { return w.send(kind, id, data) })
}

type streamWriter func([]byte) error

func (send streamWriter) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	return len(data), send(data)
}
