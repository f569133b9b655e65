package mcpserver

import (
	"context"
	"regexp/syntax"
	"time"

	"golang.org/x/sync/semaphore"
)

// The server outlasts its caller by counting what that caller makes it hold. Bytes in flight have three shares, so
// that waiting requests can't keep the replies that would free them from being made:
//
//   - requests, from when they are read until their reply is written;
//   - output, of which each of maxCommands keeps what one reply can hold;
//   - replies, from when they are built until they are written.
const (
	requestShare = 112 << 20
	replyShare   = 96 << 20
	// patternBudget is for the compiled patterns of all the caller's entries, and maxPatternCost for one, since matching
	// takes memory in proportion too.
	patternBudget  = 48 << 20
	maxPatternCost = 2 << 20

	// MemoryLimit is where the garbage collector should keep a server whose budgets are spent.
	MemoryLimit = 384 << 20
)

// requestCost bounds the memory of a request, which is copied as it is decoded, checked and hashed.
func requestCost(bytes, values int) int64 { return int64(6*bytes + 96*values) }

// A requestBudget is taken from by the one goroutine that reads requests.
type requestBudget struct {
	room *semaphore.Weighted
	// stuck is set once waiting has proved useless.
	stuck bool
}

// take waits briefly for room, and no longer, since cancellations are behind this request in the stream.
func (b *requestBudget) take(ctx context.Context, cost int64) (release func(), ok bool) {
	// Small requests are always served. maxOpenRequests bounds them.
	const free, patience = 16 << 10, 2 * time.Second
	if cost <= free {
		return func() {}, true
	}
	cost = min(cost, requestShare)
	if ok = b.room.TryAcquire(cost); !ok && !b.stuck {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		ok = b.room.Acquire(ctx, cost) == nil
	}
	b.stuck = !ok
	return func() { b.room.Release(cost) }, ok
}

// reserveReply waits for the room to build a reply of some size. The SDK ends ctx, which frees it, once that is written.
func (s *server) reserveReply(ctx context.Context, bytes int) error {
	const copies = 6
	cost := int64(copies * min(bytes, maxReplyBytes))
	if err := s.replyRoom.Acquire(ctx, cost); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { s.replyRoom.Release(cost) })
	return nil
}

// patternCost bounds the bytes that the guard takes to compile a pattern, without compiling it. One that doesn't parse
// is left for the guard to explain.
func patternCost(source string) int {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0
	}
	var bounds, span int
	var instructions func(*syntax.Regexp) int
	instructions = func(node *syntax.Regexp) int {
		count := 2
		switch node.Op {
		case syntax.OpLiteral:
			count = len(node.Rune)
		case syntax.OpCharClass:
			count, bounds = 1, bounds+len(node.Rune)
			for i := 0; i < len(node.Rune); i += 2 {
				span += min(int(node.Rune[i+1]-node.Rune[i]), 1<<16)
			}
		case syntax.OpAlternate:
			count, bounds = 3*len(node.Sub), bounds+2*len(node.Sub)
		}
		for _, sub := range node.Sub {
			count += instructions(sub)
		}
		if node.Op == syntax.OpRepeat {
			count = (count - 1) * max(node.Min, node.Max, 1)
		}
		return count
	}
	count := instructions(tree)
	// A short program is compiled again with a copy of its classes in each instruction. A wide class costs time rather
	// than memory, and is charged for that.
	const short = 1000
	return 2048 + 128*count + (32+32*min(count, short))*bounds + 256*min(count, short) + span/4
}
