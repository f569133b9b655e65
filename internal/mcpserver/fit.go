package mcpserver

import (
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	// replyBudget is what a reply may spend on output. The rest is for its other fields.
	replyBudget     = maxReplyBytes - 256<<10
	maxMessageBytes = 4096
)

// budgetFor gives what a reply may spend on output of which a client should see at most maxBytes, if that isn't zero.
func budgetFor(maxBytes int) int { return 2 * min(cmp.Or(maxBytes, replyBudget), replyBudget/2) }

// fit gives the text, less as much of its middle as it takes to cost no more than budget, and the bytes left out.
func (e *ends) fit(budget int) (text string, omitted int) {
	kept := e.kept()
	if e.dropped == 0 && replyCost(kept) <= budget {
		return string(kept), 0
	}
	head, tail := 0, len(kept)
	for left := budget / 2; head < tail; {
		r, size := utf8.DecodeRune(kept[head:])
		if left -= runeCost(r, size); left < 0 {
			break
		}
		head += size
	}
	for left := budget / 2; head < tail; {
		r, size := utf8.DecodeLastRune(kept[head:tail])
		if left -= runeCost(r, size); left < 0 {
			break
		}
		tail -= size
	}
	omitted = tail - head + e.dropped
	return fmt.Sprintf("%s\n[... %d bytes omitted ...]\n%s", kept[:head], omitted, kept[tail:]), omitted
}

func replyCost(text []byte) int {
	cost := 0
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		cost, text = cost+runeCost(r, size), text[size:]
	}
	return cost
}

// runeCost bounds the bytes that a character takes in a reply: escaped once in structuredContent, and twice in the text.
func runeCost(r rune, size int) int {
	switch {
	case r == '"' || r == '\\':
		return len(`\"`) + len(`\\\"`)
	case r == '\n' || r == '\r' || r == '\t':
		return len(`\n`) + len(`\\n`)
	case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return len(`\u0000`) + len(`\\u0000`)
	}
	return 2 * size
}

// output is a command's two streams as a reply carries them.
type output struct {
	Stdout             string `json:"stdout"`
	Stderr             string `json:"stderr"`
	StdoutOmittedBytes int    `json:"stdoutOmittedBytes,omitempty" jsonschema:"How many bytes were cut from the middle of stdout to fit the reply"`
	StderrOmittedBytes int    `json:"stderrOmittedBytes,omitempty" jsonschema:"The same for stderr"`
}

// A capture keeps as much of a command's output as its reply can hold. stderr is left a quarter of the budget, and each
// stream what the other doesn't need.
type capture struct {
	budget         int
	stdout, stderr ends
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(data []byte) (int, error) { return write(data) }

func (c *capture) writerFor(stream *ends) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		// A byte costs at least two, and each end gets half.
		c.stdout.keep = max(c.budget-c.budget/4, c.budget-2*c.stderr.size)/4 + utf8.UTFMax
		c.stderr.keep = max(c.budget/4, c.budget-2*c.stdout.size)/4 + utf8.UTFMax
		c.stdout.trim()
		c.stderr.trim()
		return stream.Write(data)
	})
}

// replyBytes is about what the output will take.
func (c *capture) replyBytes() int { return min(c.budget, c.stdout.cost()+c.stderr.cost()) }

func (e *ends) cost() int {
	cost := 2 * e.dropped
	for _, chunk := range e.chunks {
		cost += replyCost(chunk) // a little more where a character is split
	}
	return cost
}

func (c *capture) fit() output {
	var o output
	stderrBudget := min(c.stderr.cost(), max(c.budget/4, c.budget-c.stdout.cost()))
	o.Stderr, o.StderrOmittedBytes = c.stderr.fit(stderrBudget)
	o.Stdout, o.StdoutOmittedBytes = c.stdout.fit(c.budget - stderrBudget)
	return o
}

// clip shortens a message that may quote the caller's input.
func clip(message string) string {
	text, _ := endsOf(message).fit(2 * maxMessageBytes)
	return text
}
