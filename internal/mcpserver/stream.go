package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastRepliesGrace lets the quick calls of "echo REQUEST | shellguard serve" finish after stdin has closed.
const lastRepliesGrace = 500 * time.Millisecond

// A stream is the stdio transport. The SDK's own ends the session at the first line that it can't read, and answers
// cancelled requests on revisions before 2026-07-28.
type stream struct {
	in       *bufio.Reader
	out      io.Writer
	incoming chan jsonrpc.Message
	outgoing chan outgoingLine
	life     context.Context
	end      context.CancelFunc

	mutex sync.Mutex
	// open holds the requests that await a reply, and whether the client still wants it.
	open      map[jsonrpc.ID]bool
	unreplied sync.WaitGroup
}

type outgoingLine struct {
	data    []byte
	written chan error
}

func newStream(ctx context.Context, in io.Reader, out io.Writer) *stream {
	s := &stream{
		in: bufio.NewReaderSize(in, 64<<10), out: out, open: map[jsonrpc.ID]bool{},
		incoming: make(chan jsonrpc.Message), outgoing: make(chan outgoingLine),
	}
	s.life, s.end = context.WithCancel(ctx)
	return s
}

// Connect reads and writes in goroutines of their own, since neither can be interrupted.
func (s *stream) Connect(context.Context) (mcp.Connection, error) {
	go s.readLines()
	go s.writeLines()
	return s, nil
}

func (s *stream) SessionID() string { return "" }

func (s *stream) Close() error {
	s.end()
	return nil
}

func (s *stream) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-s.incoming:
		return message, nil
	case <-s.life.Done():
		return nil, io.EOF
	}
}

func (s *stream) readLines() {
	defer s.end()
	for {
		message, err := readMessage(s.in)
		if err == nil {
			err = s.admit(message)
		}
		if refused, ok := errors.AsType[*refusal](err); ok {
			s.refuse(refused)
			continue
		}
		if err != nil {
			time.AfterFunc(lastRepliesGrace, s.end)
			s.unreplied.Wait()
			return
		}
		select {
		case s.incoming <- message:
		case <-s.life.Done():
			return
		}
	}
}

func (s *stream) admit(message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, taken := s.open[request.ID]; taken {
		// With the id, the error would pass for the answer to the earlier request.
		return invalidRequest(nil, "the id belongs to a request that is still open")
	}
	if len(s.open) >= maxOpenRequests {
		return invalidRequest(request.ID.Raw(), "%d requests are open, which is the limit", maxOpenRequests)
	}
	s.open[request.ID] = true
	s.unreplied.Add(1)
	return nil
}

// DropResponse is how the SDK tells a transport that the client has cancelled a request.
func (s *stream) DropResponse(id jsonrpc.ID) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.open[id] {
		s.open[id] = false
	}
}

func (s *stream) Write(_ context.Context, message jsonrpc.Message) error {
	response, isResponse := message.(*jsonrpc.Response)
	if isResponse {
		s.mutex.Lock()
		wanted, wasOpen := s.open[response.ID]
		delete(s.open, response.ID)
		s.mutex.Unlock()
		if wasOpen {
			defer s.unreplied.Done()
		}
		if !wanted {
			return nil
		}
	}
	data, err := jsonrpc.EncodeMessage(message)
	if isResponse && len(data) >= maxReplyBytes {
		data, err = jsonrpc.EncodeMessage(&jsonrpc.Response{ID: response.ID, Error: &jsonrpc.Error{
			Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("the reply would pass the limit of %d MiB", maxReplyBytes>>20),
		}})
	}
	if err != nil {
		return err
	}
	return s.send(data)
}

// refuse spells the error itself, since the SDK would leave out an id that is null.
func (s *stream) refuse(r *refusal) {
	data, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": r.id, "error": &jsonrpc.Error{Code: r.code, Message: r.message}})
	if err != nil || s.send(data) != nil {
		s.end()
	}
}

func (s *stream) send(data []byte) error {
	line := outgoingLine{append(data, '\n'), make(chan error, 1)}
	select {
	case s.outgoing <- line:
	case <-s.life.Done():
		return nil
	}
	select {
	case err := <-line.written:
		return err
	case <-s.life.Done():
		return nil
	}
}

func (s *stream) writeLines() {
	for {
		select {
		case line := <-s.outgoing:
			_, err := s.out.Write(line.data)
			if line.written <- err; err != nil {
				s.end()
			}
		case <-s.life.Done():
			return
		}
	}
}
