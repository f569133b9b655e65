package bridge

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A request is one JSON object from the client. npm/src/protocol.ts is the other side.
type request struct {
	// Op is "check", "run", "cancel", "status", "trust", "hash", "entry" or "forget".
	Op string `json:"op"`
	// ID names a request in its reply frames. The last two operations have no reply; their ID is that of the entry.
	ID uint32 `json:"id"`
	// Environment is the client's, where it differs from the last one sent.
	Environment map[string]string `json:"environment"`
	// Dir is the client's working directory.
	Dir string `json:"dir"`

	Entry   pinnedEntry `json:"entry"`
	EntryID uint32      `json:"entryId"`
	settings
	Call call `json:"call"`
	// LastSeenAtMs is set if the client's replay window holds the call's hash.
	LastSeenAtMs *float64 `json:"lastSeenAtMs"`
	// Stdout and Stderr ask for the output as well as its hashes.
	Stdout bool `json:"stdout"`
	Stderr bool `json:"stderr"`
}

type settings struct {
	Roots        []string `json:"roots"`
	Unconfined   bool     `json:"unconfined"`
	CgroupParent string   `json:"cgroupParent"`
	// Replay says that the client records calls. It holds the hashes, so that they outlast this process.
	Replay bool `json:"replay"`
}

func (s settings) newGuard(registry *guard.Registry) (*guard.Guard, error) {
	return guard.New(registry, guard.Options{Roots: s.Roots, NoReplay: !s.Replay, Unconfined: s.Unconfined, CgroupParent: s.CgroupParent})
}

// decodeStrictly refuses a setting that it doesn't understand, which might be a restriction.
func decodeStrictly(in io.Reader, into any) error {
	decoder := json.NewDecoder(in)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

type call struct {
	guard.Call
	TimeoutMs float64 `json:"timeoutMs"`
}

func (c call) toGuard() guard.Call {
	c.Timeout = milliseconds(c.TimeoutMs)
	return c.Call
}

// milliseconds rounds up, since zero would mean no limit, and stops short of overflowing.
func milliseconds(ms float64) time.Duration {
	return time.Duration(math.Ceil(min(ms*float64(time.Millisecond), 1<<62)))
}

// A reply frame is a kind, the request's id, the payload's length (both 32 bits, big-endian) and the payload. Output
// travels as it is: escaped as JSON, a profile's 100 MB could pass the longest string that Node can hold.
const (
	frameResult byte = iota // JSON; the request's last frame
	frameError              // JSON; the request's last frame
	frameStdout             // bytes
	frameStderr             // bytes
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
