package mcpserver

import (
	"fmt"
	"unicode/utf8"
)

const (
	// replyBudget is what a reply may spend on output. The rest is for its other fields.
	replyBudget = maxReplyBytes - 256<<10
	// keptOutputBytes of each end are more than a reply can hold, since it holds every byte twice.
	keptOutputBytes = maxReplyBytes / 4
	maxMessageBytes = 4096
)

// ends is a writer that holds on to at least its first and its last keep bytes.
type ends struct {
	keep    int
	kept    []byte
	dropped int
}

func (e *ends) Write(data []byte) (int, error) {
	e.add(data)
	return len(data), nil
}

func (e *ends) add(data []byte) {
	e.kept = append(e.kept, data...)
	if middle := len(e.kept) - 2*e.keep; middle > e.keep {
		e.kept = append(e.kept[:e.keep], e.kept[e.keep+middle:]...)
		e.dropped += middle
	}
}

func (e *ends) size() int { return len(e.kept) + e.dropped }

// fit gives the text, less as much of its middle as it takes to cost no more than budget, and the bytes left out.
func (e *ends) fit(budget int) (text string, omitted int) {
	if e.dropped == 0 && replyCost(e.kept) <= budget {
		return string(e.kept), 0
	}
	head, tail := 0, len(e.kept)
	for left := budget / 2; head < tail; {
		r, size := utf8.DecodeRune(e.kept[head:])
		if left -= runeCost(r, size); left < 0 {
			break
		}
		head += size
	}
	for left := budget / 2; head < tail; {
		r, size := utf8.DecodeLastRune(e.kept[head:tail])
		if left -= runeCost(r, size); left < 0 {
			break
		}
		tail -= size
	}
	omitted = tail - head + e.dropped
	return fmt.Sprintf("%s\n[... %d bytes omitted ...]\n%s", e.kept[:head], omitted, e.kept[tail:]), omitted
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

// fitOutput leaves stderr a quarter of the reply, and each stream what the other doesn't need.
func fitOutput(stdout, stderr *ends) output {
	var o output
	stderrBudget := min(replyCost(stderr.kept), max(replyBudget/4, replyBudget-replyCost(stdout.kept)))
	o.Stderr, o.StderrOmittedBytes = stderr.fit(stderrBudget)
	o.Stdout, o.StdoutOmittedBytes = stdout.fit(replyBudget - stderrBudget)
	return o
}

// clip shortens a message that may quote the caller's input.
func clip(message string) string {
	text, _ := (&ends{kept: []byte(message)}).fit(2 * maxMessageBytes)
	return text
}
