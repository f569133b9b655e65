package builtin

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/variant"
)

// maxSplitVariants caps the variants of a string that are split apart.
const maxSplitVariants = 32

func (m *Machine) split(c *domain.Call) domain.Value {
	text, separator := c.This, m.Arg(c, 0)
	if isRegexp(text) {
		text, separator = separator, text
	}
	text = m.ToText(text)
	if literal, ok := domain.StringOf(separator); ok && literal != "" {
		return m.NewList(m.SplitWords(text, literal, false))
	}
	if h, ok := text.(*domain.Taint); ok && domain.Same(separator, domain.EmptyText) {
		h.Source.Text = true
		return m.NewList(m.ItemsOf(h))
	}
	if p := m.patternOf(separator, model.Anywhere); domain.IsNull(separator) || p != nil && p.Lone.Has(' ') {
		return m.NewList(m.SplitWords(text, domain.WhiteSpace, false))
	}
	return m.NewList([]domain.Value{&domain.Repeat{Value: domain.OrUnknown(m.Substring(text))}})
}

// SplitWords gives the elements that a string falls into. With quotes, it splits as a shell would.
func (m *Machine) SplitWords(text domain.Value, separator string, quotes bool) []domain.Value {
	count := variant.Count(text)
	if count > maxSplitVariants {
		return []domain.Value{&domain.Repeat{Value: domain.OrUnknown(m.Substring(text))}}
	}
	options := make([][]domain.Value, count)
	for k := range count {
		s := splitter{Machine: m, separator: separator, quotes: quotes}
		for _, leaf := range variant.Text(nil, text, k) {
			s.add(m.Refresh(leaf))
		}
		s.endWord()
		options[k] = s.words
		m.Steps += len(s.words)
	}
	return domain.NewChoice(options...)
}

type splitter struct {
	*Machine
	separator string
	quotes    bool
	// quote is the quotation mark that is open.
	quote       byte
	words, word []domain.Value
}

func (s *splitter) endWord() {
	if len(s.word) > 0 {
		s.words = append(s.words, domain.NewText(s.word))
	}
	s.word = nil
}

func (s *splitter) add(leaf domain.Value) {
	switch leaf := leaf.(type) {
	case *domain.Const:
		s.addLiteral(leaf.Text)
	case *domain.Taint:
		s.addInput(leaf)
	default:
		if leaf == domain.Unknown && len(s.word) == 0 && len(s.words) == 0 {
			s.words = append(s.words, &domain.Repeat{Value: leaf})
			return
		}
		s.word = append(s.word, leaf)
	}
}

func (s *splitter) addLiteral(text string) {
	if s.separator != domain.WhiteSpace {
		for i, piece := range strings.SplitN(text, s.separator, domain.MaxSequenceSize) {
			if i > 0 {
				s.endWord()
			}
			if piece != "" || s.separator != " " {
				s.word = append(s.word, domain.Str(piece))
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
			s.word = append(s.word, domain.Str(text[start:i]))
		}
		if start = i + 1; isSpace {
			s.endWord()
		} else if isQuote {
			s.quote ^= text[i]
		}
	}
}

// addInput adds a hole to the current word. One that may hold a separator also makes words of its own.
func (s *splitter) addInput(h *domain.Taint) {
	breaks := charset.Space
	if s.separator != domain.WhiteSpace {
		breaks = charset.Of(s.separator)
	}
	splits := h.Chars.Overlaps(breaks)
	if s.quotes {
		escaped := h.Escaping.Value().Word || s.quote == '\'' && h.Escaping.Value().SingleQuotes
		splits = splits && !escaped && (s.quote == 0 || h.Chars.Has(s.quote))
	}
	piece := s.Derive(h, domain.Constraint{Chars: h.Chars, NoDash: h.NoDash})
	atStart := len(s.words)+len(s.word) == 0 && (s.separator == domain.WhiteSpace || s.separator == " ")
	if !s.quotes {
		// The pieces may be joined into the same line again.
		piece.Escaping = h.Escaping
	}
	if !splits {
		s.word = append(s.word, piece)
		return
	}
	if !s.quotes && len(s.separator) <= 1 {
		piece.Chars = piece.Chars.Without(breaks)
	}
	if words, ok := s.Child(h, domain.WordsKey).(*domain.Taint); ok && atStart {
		piece.Source = words.Source
	}
	piece.Source.Whole = &domain.SplitOrigin{Whole: h, Separator: s.separator}
	if atStart && h.FirstWord != nil {
		s.words = append(s.words, h.FirstWord)
	} else if first, ok := s.OneOfMany(piece, 0).(*domain.Taint); atStart && h.NoDash && ok {
		s.words = append(s.words, first)
	} else if len(s.word) > 0 || h.NoDash && ok {
		head := s.Derive(piece, piece.Constraint)
		head.Escaping = piece.Escaping
		s.word = append(s.word, head)
		s.endWord()
	}
	piece.NoDash = false
	s.words = append(s.words, &domain.Repeat{Value: piece})
}

// JoinItems gives the string of a list's elements with a separator between them.
func (m *Machine) JoinItems(items []domain.Value, separator domain.Value) domain.Value {
	if repeated, ok := domain.Sole(items).(*domain.Repeat); ok {
		if h, ok := repeated.Value.(*domain.Taint); ok && h.Source.Whole != nil && h.Source.Checked.Value == nil && len(h.Source.Whole.Separator) == 1 {
			origin := h.Source.Whole
			return m.replaceInTaint(origin.Whole, &replacement{pattern: m.literalPattern(origin.Separator), all: true, with: separator, pos: -1})
		}
	}
	text := domain.NewText(m.joinFrom(items, separator, true))
	m.Steps += domain.SizeOf(text)
	return text
}

func (m *Machine) joinFrom(items []domain.Value, separator domain.Value, atStart bool) []domain.Value {
	var parts []domain.Value
	for i, item := range items {
		gap := separator
		if atStart && i == 0 {
			gap = domain.EmptyText
		}
		switch item := item.(type) {
		case *domain.Choice:
			// Where the first element may be missing, the separator moves behind it.
			if atStart && i == 0 && len(items) > 1 && slices.Contains(item.Options, domain.EmptySequence) {
				parts = append(parts, item.MapOptions(func(option []domain.Value) []domain.Value {
					if len(option) == 0 {
						return nil
					}
					return domain.PartsOf(domain.NewText(append(m.joinFrom(option, separator, true), separator)))
				})...)
				return append(parts, m.joinFrom(items[1:], separator, true)...)
			}
			parts = append(parts, item.MapOptions(func(option []domain.Value) []domain.Value {
				return domain.PartsOf(domain.NewText(m.joinFrom(option, separator, atStart && i == 0)))
			})...)
		case *domain.Repeat:
			text := m.ToText(m.Refresh(item.Value))
			parts = append(parts, gap, text, separator, text)
		default:
			if text := domain.Filter(m.ToText(m.Refresh(item)), domain.NotNull); text != nil {
				parts = append(parts, gap, text)
			}
		}
	}
	return parts
}
