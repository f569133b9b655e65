package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxIDBytes keeps an id, which the reply repeats, from filling that reply.
const maxIDBytes = 1024

// A refusal is the answer to a line that never reaches the SDK.
type refusal struct {
	// id is nil where the line has none that can be read.
	id      any
	code    int64
	message string
}

func (r *refusal) Error() string { return r.message }

func invalidRequest(id any, format string, args ...any) *refusal {
	return &refusal{id, jsonrpc.CodeInvalidRequest, clip(fmt.Sprintf(format, args...))}
}

// readMessage reads up to the next line that isn't blank, and gives its requestCost too. After a *refusal, the
// following line can be read.
func readMessage(in *bufio.Reader) (message jsonrpc.Message, cost int64, err error) {
	for {
		line := ends{keep: maxRequestBytes / 2}
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = in.ReadSlice('\n')
			line.add(piece)
		}
		text := bytes.TrimSpace(bytes.TrimPrefix(line.kept(), []byte("\ufeff")))
		switch {
		case line.size > maxRequestBytes:
			return nil, 0, invalidRequest(idAtEitherEnd(text), "the request is larger than the limit of %d MiB", maxRequestBytes>>20)
		case len(text) > 0:
			return decodeMessage(text)
		case err != nil:
			return nil, 0, err
		}
	}
}

// decodeMessage gives no message for a response, since this server asks nothing.
func decodeMessage(line []byte) (jsonrpc.Message, int64, error) {
	if !utf8.Valid(line) {
		return nil, 0, &refusal{nil, jsonrpc.CodeParseError, "the line is not UTF-8"}
	}
	if !json.Valid(line) {
		return nil, 0, &refusal{nil, jsonrpc.CodeParseError, fmt.Sprint("the line is not JSON: ", json.Unmarshal(line, new(any)))}
	}
	if line[0] != '{' {
		return nil, 0, invalidRequest(nil, "a line holds one JSON object; batches are not supported")
	}
	walk := walker{Decoder: json.NewDecoder(bytes.NewReader(line))}
	walk.UseNumber()
	fault := walk.check()
	if walk.values > maxRequestValues {
		return nil, 0, invalidRequest(idAtEitherEnd(line), "%v", fault)
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(line, &members) // it is a valid object
	if members["method"] == nil && (members["result"] != nil || members["error"] != nil) {
		return nil, 0, nil
	}
	if len(members["id"]) > maxIDBytes {
		return nil, 0, invalidRequest(nil, "the id is longer than the limit of %d bytes", maxIDBytes)
	}
	id := readID(members["id"])
	switch {
	case id == nil && members["id"] != nil:
		return nil, 0, invalidRequest(nil, "an id is a string or an integer of up to 64 bits, not %s", members["id"])
	case fault != nil:
		return nil, 0, invalidRequest(id, "%v", fault)
	case members["method"] == nil:
		return nil, 0, invalidRequest(id, "the request has no method")
	case id == nil && len(line) > maxNotificationBytes:
		return nil, 0, invalidRequest(nil, "the notification is larger than the limit of %d KiB", maxNotificationBytes>>10)
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil, 0, invalidRequest(id, "not a JSON-RPC message: %v", err)
	}
	return message, requestCost(len(line), walk.values), nil
}

type walker struct {
	*json.Decoder
	values int
}

// check counts the values, and refuses a key that an object holds twice: a client could show its user the one value,
// and we run the other.
func (w *walker) check() error {
	if w.values++; w.values > maxRequestValues {
		return fmt.Errorf("the request holds more than the limit of %d values", maxRequestValues)
	}
	opening, err := w.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	seen := map[json.Token]bool{}
	var twice error
	for w.More() {
		if opening == json.Delim('{') {
			key, err := w.Token()
			if err != nil {
				return err
			}
			if seen[key] && twice == nil {
				twice = fmt.Errorf("the key %.200q appears twice in one object", key)
			}
			seen[key] = true
		}
		if err := w.check(); w.values > maxRequestValues {
			return err
		} else if twice == nil {
			twice = err
		}
	}
	_, err = w.Token()
	return cmp.Or(twice, err)
}

const (
	idMember     = `\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*`
	simpleMember = `\s*"\w+"\s*:\s*"[^"\\]*"\s*`
)

var (
	leadingID  = regexp.MustCompile(`^\{(?:` + simpleMember + `,)*` + idMember + `,`)
	trailingID = regexp.MustCompile(`,` + idMember + `(?:,` + simpleMember + `)*\}$`)
)

// idAtEitherEnd finds the id of a request whose middle is gone, so that its sender need not wait for a timeout.
func idAtEitherEnd(line []byte) any {
	n := min(len(line), maxIDBytes)
	match := leadingID.FindSubmatch(line[:n])
	if match == nil {
		match = trailingID.FindSubmatch(line[len(line)-n:])
	}
	if match == nil {
		return nil
	}
	return readID(match[1])
}

// readID gives nil for what a reply couldn't repeat exactly, as the SDK would answer 1.5 as 1.
func readID(raw json.RawMessage) any {
	_, notInteger := strconv.ParseInt(string(raw), 10, 64)
	number, notNumber := strconv.ParseFloat(string(raw), 64)
	whole := notInteger == nil || notNumber == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53
	if !json.Valid(raw) || raw[0] != '"' && !whole {
		return nil
	}
	return raw
}
