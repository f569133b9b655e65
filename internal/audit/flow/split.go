package flow

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// whiteSpace is the separator that stands for any run of white space.
const whiteSpace = ""

// maxSplitVariants caps the variants of a string that are split apart.
const maxSplitVariants = 32

func (m *machine) split(c *call) value {
	separator := m.arg(c, 0)
	text := m.toText(c.this)
	if literal, ok := stringOf(separator); ok && literal != "" {
		return m.newList(m.splitWords(text, literal, false))
	}
	if h, ok := text.(*hole); ok && same(separator, emptyText) {
		h.source.text = true
		return m.newList(m.itemsOf(h))
	}
	if p := m.patternOf(separator, ""); isNull(separator) || p != nil && p.lone.Has(' ') {
		return m.newList(m.splitWords(text, whiteSpace, false))
	}
	return m.newList([]value{&many{orUnknown(m.substring(text))}})
}

// splitWords gives the elements that a string falls into. With quotes, it splits as a shell would.
func (m *machine) splitWords(text value, separator string, quotes bool) []value {
	count := width(text)
	if count > maxSplitVariants {
		return []value{&many{orUnknown(m.substring(text))}}
	}
	options := make([][]value, count)
	for k := range count {
		s := splitter{machine: m, separator: separator, quotes: quotes}
		for _, leaf := range textVariant(nil, text, k) {
			s.add(m.refresh(leaf))
		}
		s.endWord()
		options[k] = s.words
		m.steps += len(s.words)
	}
	return newChoice(options...)
}

type splitter struct {
	*machine
	separator string
	quotes    bool
	// quote is the quotation mark that is open.
	quote       byte
	words, word []value
}

func (s *splitter) endWord() {
	if len(s.word) > 0 {
		s.words = append(s.words, newText(s.word))
	}
	s.word = nil
}

func (s *splitter) add(leaf value) {
	switch leaf := leaf.(type) {
	case *ir.Const:
		s.addLiteral(leaf.Text)
	case *hole:
		s.addInput(leaf)
	default:
		if leaf == unknown && len(s.word) == 0 && len(s.words) == 0 {
			s.words = append(s.words, &many{leaf})
			return
		}
		s.word = append(s.word, leaf)
	}
}

func (s *splitter) addLiteral(text string) {
	if s.separator != whiteSpace {
		for i, piece := range strings.SplitN(text, s.separator, maxSequenceSize) {
			if i > 0 {
				s.endWord()
			}
			if piece != "" || s.separator != " " {
				s.word = append(s.word, ir.Str(piece))
			}
		}
		return
	}
	start := 0
	for i := 0; i <= len(text); i++ {
		isQuote := i < len(text) && s.quotes && (text[i] == s.quote || s.quote == 0 && (text[i] == '"' || text[i] == '\''))
		isSpace := i < len(text) && s.quote == 0 && charset.Space.Has(text[i])
		if i < len(text) && !isQuote && !isSpace {
			continue
		}
		if i > start {
			s.word = append(s.word, ir.Str(text[start:i]))
		}
		if start = i + 1; isSpace {
			s.endWord()
		} else if isQuote {
			s.quote ^= text[i]
		}
	}
}

// addInput adds a hole to the current word. One that may hold a separator also makes words of its own.
func (s *splitter) addInput(h *hole) {
	breaks := charset.Space
	if s.separator != whiteSpace {
		breaks = charset.Of(s.separator)
	}
	splits := h.chars.Overlaps(breaks)
	if s.quotes {
		escaped := h.escaping.Word || s.quote == '\'' && h.escaping.SingleQuotes
		splits = splits && !escaped && (s.quote == 0 || h.chars.Has(s.quote))
	}
	piece := s.derive(h, limits{chars: h.chars, noDash: h.noDash})
	atStart := len(s.words)+len(s.word) == 0 && (s.separator == whiteSpace || s.separator == " ")
	if !s.quotes {
		// The pieces may be joined into the same line again.
		piece.escaping = h.escaping
	}
	if !splits {
		s.word = append(s.word, piece)
		return
	}
	if !s.quotes && len(s.separator) <= 1 {
		piece.chars = piece.chars.Without(breaks)
	}
	if words, ok := s.child(h, wordsKey).(*hole); ok && atStart {
		piece.source = words.source
	}
	piece.source.whole = &splitOrigin{h, s.separator}
	if atStart && h.firstWord != nil {
		s.words = append(s.words, h.firstWord)
	} else if first, ok := s.oneOfMany(piece, 0).(*hole); atStart && h.noDash && ok {
		s.words = append(s.words, first)
	} else if len(s.word) > 0 || h.noDash && ok {
		head := s.derive(piece, piece.limits)
		head.escaping = piece.escaping
		s.word = append(s.word, head)
		s.endWord()
	}
	piece.noDash = false
	s.words = append(s.words, &many{piece})
}

// splitOrigin says what a source is a piece of, so that joining the pieces again is seen as a replace.
type splitOrigin struct {
	whole     *hole
	separator string
}

// joinItems gives the string of a list's elements with a separator between them.
func (m *machine) joinItems(items []value, separator value) value {
	if repeated, ok := only(items).(*many); ok {
		if h, ok := repeated.value.(*hole); ok && h.source.whole != nil && h.source.checked.value == nil && len(h.source.whole.separator) == 1 {
			origin := h.source.whole
			return m.replaceInHole(origin.whole, &replacement{pattern: m.literalPattern(origin.separator), all: true, with: separator, pos: -1})
		}
	}
	text := newText(m.joinFrom(items, separator, true))
	m.steps += sizeOf(text)
	return text
}

func (m *machine) joinFrom(items []value, separator value, atStart bool) []value {
	var parts []value
	for i, item := range items {
		gap := separator
		if atStart && i == 0 {
			gap = emptyText
		}
		switch item := item.(type) {
		case *choice:
			// Where the first element may be missing, the separator moves behind it.
			if atStart && i == 0 && len(items) > 1 && slices.Contains(item.options, emptySequence) {
				parts = append(parts, item.mapOptions(func(option []value) []value {
					if len(option) == 0 {
						return nil
					}
					return partsOf(newText(append(m.joinFrom(option, separator, true), separator)))
				})...)
				return append(parts, m.joinFrom(items[1:], separator, true)...)
			}
			parts = append(parts, item.mapOptions(func(option []value) []value {
				return partsOf(newText(m.joinFrom(option, separator, atStart && i == 0)))
			})...)
		case *many:
			text := m.toText(m.refresh(item.value))
			parts = append(parts, gap, text, separator, text)
		default:
			if text := keep(m.toText(m.refresh(item)), notNull); text != nil {
				parts = append(parts, gap, text)
			}
		}
	}
	return parts
}
