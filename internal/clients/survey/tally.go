package survey

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/clients"
)

// A tally shows how many servers are done, and the one that has been at work longest.
type tally struct {
	lock        sync.Mutex
	done, total int
	busy        []task
	show        func(string)
}

type task struct {
	server *clients.Server
	doing  string
}

func (t *tally) set(server *clients.Server, doing string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.busy = slices.DeleteFunc(t.busy, func(other task) bool { return other.server == server })
	if doing == "" {
		t.done++
	} else {
		t.busy = append(t.busy, task{server, doing})
	}
	if t.show != nil && len(t.busy) > 0 {
		t.show(fmt.Sprintf("%d of %d servers done; %s", t.done, t.total, t.busy[0].doing))
	}
}

func (t *tally) finish(server *clients.Server) { t.set(server, "") }
