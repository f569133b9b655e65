package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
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

// readMessage reads up to the next line that isn't blank. After a *refusal, the following line can be read.
func readMessage(in *bufio.Reader) (jsonrpc.Message, error) {
	for {
		line := ends{keep: maxRequestBytes / 2}
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = in.ReadSlice('\n')
			line.add(piece)
		}
		text := bytes.TrimSpace(bytes.TrimPrefix(line.kept, []byte("\ufeff")))
		switch {
		case line.size() > maxRequestBytes:
			return nil, invalidRequest(idAtEitherEnd(text), "the request is larger than the limit of %d MiB", maxRequestBytes>>20)
		case len(text) > 0:
			return decodeMessage(text)
		case err != nil:
			return nil, err
		}
	}
}

func decodeMessage(line []byte) (jsonrpc.Message, error) {
	if !utf8.Valid(line) {
		return nil, &refusal{nil, jsonrpc.CodeParseError, "the line is not UTF-8"}
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(line, &members); err != nil {
		if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
			return nil, &refusal{nil, jsonrpc.CodeParseError, "the line is not JSON: " + err.Error()}
		}
		return nil, invalidRequest(nil, "a line holds one JSON object; batches are not supported")
	}
	if len(members["id"]) > maxIDBytes {
		return nil, invalidRequest(nil, "the id is longer than the limit of %d bytes", maxIDBytes)
	}
	id := readID(members["id"])
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	if err := checkKeys(decoder); err != nil {
		return nil, invalidRequest(id, "%v", err)
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil, invalidRequest(id, "not a JSON-RPC message: %v", err)
	}
	if _, isResponse := message.(*jsonrpc.Response); isResponse && members["result"] == nil && members["error"] == nil {
		return nil, invalidRequest(id, "the request has no method")
	}
	return message, nil
}

// checkKeys refuses a key that an object holds twice: a client could show its user the one value, and we run the other.
func checkKeys(decoder *json.Decoder) error {
	opening, err := decoder.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("the key %q appears twice in one object", key)
			}
			seen[key] = true
		}
		if err := checkKeys(decoder); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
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

func readID(raw json.RawMessage) any {
	if !json.Valid(raw) || !bytes.ContainsAny(raw[:1], `"-0123456789`) {
		return nil
	}
	return raw
}
