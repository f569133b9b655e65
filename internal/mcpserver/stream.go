package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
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
	// failure holds the error that ended writing.
	failure atomic.Value

	requests requestBudget

	mutex sync.Mutex
	// open holds the requests that await a reply.
	open map[jsonrpc.ID]*openRequest
	// unwritten counts those, and the replies that the client hasn't read.
	unwritten atomic.Int64
	unreplied sync.WaitGroup
}

type openRequest struct {
	cancelled bool
	// close gives back all that the request holds.
	close func()
}

type outgoingLine struct {
	data    []byte
	written func()
}

func newStream(ctx context.Context, in io.Reader, out io.Writer) *stream {
	s := &stream{
		in: bufio.NewReaderSize(in, 64<<10), out: out, open: map[jsonrpc.ID]*openRequest{},
		incoming: make(chan jsonrpc.Message), outgoing: make(chan outgoingLine, 2*maxOpenRequests),
		requests: requestBudget{room: semaphore.NewWeighted(requestShare)},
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
		message, cost, err := readMessage(s.in)
		if err == nil && message == nil {
			continue
		}
		if err == nil {
			err = s.admit(message, cost)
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

func (s *stream) admit(message jsonrpc.Message, cost int64) error {
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		return nil
	}
	s.mutex.Lock()
	_, taken := s.open[request.ID]
	s.mutex.Unlock()
	if taken {
		// With the id, the error would pass for the answer to the earlier request.
		return invalidRequest(nil, "the id belongs to a request that is still open")
	}
	if s.unwritten.Load() >= maxOpenRequests {
		return invalidRequest(request.ID.Raw(), "%d requests are open, which is the limit", maxOpenRequests)
	}
	release, ok := s.requests.take(s.life, cost)
	if !ok {
		return invalidRequest(request.ID.Raw(), "the open requests leave no room for one of this size; send it again once they are answered")
	}
	s.unwritten.Add(1)
	s.unreplied.Add(1)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.open[request.ID] = &openRequest{close: func() {
		release()
		s.unwritten.Add(-1)
		s.unreplied.Done()
	}}
	return nil
}

// DropResponse is how the SDK tells a transport that the client has cancelled a request.
func (s *stream) DropResponse(id jsonrpc.ID) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if request := s.open[id]; request != nil {
		request.cancelled = true
	}
}

func (s *stream) Write(_ context.Context, message jsonrpc.Message) error {
	written := func() {}
	response, isResponse := message.(*jsonrpc.Response)
	if isResponse {
		s.mutex.Lock()
		request := s.open[response.ID]
		delete(s.open, response.ID)
		s.mutex.Unlock()
		if request == nil {
			return nil
		}
		if written = request.close; request.cancelled {
			written()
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
		written()
		return err
	}
	s.send(data, written)
	return nil
}

// refuse leaves out an id that it doesn't know, since MCP allows no null there.
func (s *stream) refuse(r *refusal) {
	data, _ := json.Marshal(struct { // an id is valid JSON
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id,omitempty"`
		Error   *jsonrpc.Error `json:"error"`
	}{"2.0", r.id, &jsonrpc.Error{Code: r.code, Message: r.message}})
	s.unreplied.Add(1)
	s.send(data, s.unreplied.Done)
}

// send queues a short line, so that a client that isn't reading can still cancel. It waits for a long one to be
// written, for until then its handler's reservation must stand.
func (s *stream) send(data []byte, written func()) {
	const short = 16 << 10
	done := make(chan struct{})
	select {
	case s.outgoing <- outgoingLine{append(data, '\n'), func() { written(); close(done) }}:
	case <-s.life.Done():
	}
	if len(data) > short {
		select {
		case <-done:
		case <-s.life.Done():
		}
	}
}

func (s *stream) writeLines() {
	for {
		select {
		case line := <-s.outgoing:
			if _, err := s.out.Write(line.data); err != nil {
				s.failure.Store(err)
				s.end()
				return
			}
			line.written()
		case <-s.life.Done():
			return
		}
	}
}
