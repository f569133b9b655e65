package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A ParamType says which values a [Param] admits.
type ParamType string

// The types of parameter.
const (
	// Integer is a whole number within Min and Max.
	Integer ParamType = "integer"
	// Boolean gives Flag when true, and nothing when false.
	Boolean ParamType = "boolean"
	// Enum is one of Values.
	Enum ParamType = "enum"
	// Word is text with no leading dash, no white space and no control character.
	Word ParamType = "word"
	// Text is anything but NUL.
	Text ParamType = "text"
	// Path lies inside the roots or the entry's grants once links are followed. It need not exist. Where a program could
	// take it for something else, as it would "-rf" or "host:file", it gets "./" in front.
	Path ParamType = "path"
)

// A Param is one of a template's parameters. It is required unless it is Optional or has a Default.
type Param struct {
	Type        ParamType `json:"type" toml:"type"`
	Description string    `json:"description,omitempty" toml:"description"`
	Optional    bool      `json:"optional,omitempty" toml:"optional"`
	Default     any       `json:"default,omitempty" toml:"default"`
	// List takes up to 10,000 values in place of one.
	List bool `json:"list,omitempty" toml:"list"`

	Min    *int64   `json:"min,omitempty" toml:"min"`
	Max    *int64   `json:"max,omitempty" toml:"max"`
	Flag   string   `json:"flag,omitempty" toml:"flag"`
	Values []string `json:"values,omitempty" toml:"values"`
	// Pattern is RE2 that a Word or a Text must match as a whole.
	Pattern string `json:"pattern,omitempty" toml:"pattern"`
}

// Required reports whether a call must give the parameter.
func (p Param) Required() bool { return !p.Optional && p.Default == nil }

func (p Param) clone() Param {
	p.Values = slices.Clone(p.Values)
	if p.Min != nil {
		p.Min = new(*p.Min)
	}
	if p.Max != nil {
		p.Max = new(*p.Max)
	}
	if items, isList := itemsOf(p.Default); isList {
		p.Default = items
	}
	return p
}

const maxListItems = 10_000

// A parameter is a Param made ready.
type parameter struct {
	Param
	name    string
	pattern *regexp.Regexp
	// uses counts its placeholders.
	uses int
}

var paramName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)

// newParameter also gives the key at fault.
func newParameter(name string, spec Param) (p *parameter, key string, err error) {
	if !paramName.MatchString(name) {
		return nil, "", errors.New("a name is up to 64 letters, digits, _ and -, and starts with a letter or _")
	}
	if !slices.Contains([]ParamType{Integer, Boolean, Enum, Word, Text, Path}, spec.Type) {
		return nil, "type", fmt.Errorf("type %s is not integer, boolean, enum, word, text or path", quote(string(spec.Type)))
	}
	for _, setting := range []struct {
		key        string
		set, suits bool
		needed     bool
	}{
		{"min", spec.Min != nil, spec.Type == Integer, false},
		{"max", spec.Max != nil, spec.Type == Integer, false},
		{"flag", spec.Flag != "", spec.Type == Boolean, true},
		{"values", len(spec.Values) > 0, spec.Type == Enum, true},
		{"pattern", spec.Pattern != "", spec.Type == Word || spec.Type == Text, false},
	} {
		if setting.set && !setting.suits {
			return nil, setting.key, fmt.Errorf("type %s takes no `%s`", spec.Type, setting.key)
		}
		if setting.suits && setting.needed && !setting.set {
			return nil, "", fmt.Errorf("type %s needs `%s`", spec.Type, setting.key)
		}
	}
	if spec.Min != nil && spec.Max != nil && *spec.Min > *spec.Max {
		return nil, "min", errors.New("min is above max")
	}
	if strings.ContainsRune(spec.Flag+strings.Join(spec.Values, ""), 0) {
		return nil, "", errors.New("an argument cannot hold a NUL byte")
	}
	p = &parameter{Param: spec, name: name}
	if spec.Pattern != "" {
		if p.pattern, err = compileWhole(spec.Pattern); err != nil {
			return nil, "pattern", err
		}
	}
	if spec.Default != nil {
		if _, err := p.spell(spec.Default, nil); err != nil {
			return nil, "default", fmt.Errorf("its default %w", err)
		}
	}
	return p, "", nil
}

// omittable reports whether some call leaves the parameter's arguments out.
func (p *parameter) omittable() bool {
	return p.Type == Boolean || p.Optional && p.Default == nil || p.List && !p.Required()
}

// spell gives the texts that a value puts into arguments: none for false or an empty list. Its error is a predicate,
// such as "must be at most 200, not 500". A nil scope leaves paths unchecked.
func (p *parameter) spell(value any, within *scope) ([]string, error) {
	items, isList := itemsOf(value)
	switch {
	case !p.List:
		items = []any{value}
	case !isList:
		return nil, fmt.Errorf("must be a list, not %s", describeValue(value))
	case len(items) > maxListItems:
		return nil, fmt.Errorf("must have at most %d items, not %d", maxListItems, len(items))
	case len(items) == 0 && p.Required():
		return nil, errors.New("must have at least one item")
	}
	var texts []string
	for i, item := range items {
		text, err := p.spellItem(item)
		if err == nil && p.Type == Boolean && text == "" {
			continue
		}
		if err == nil {
			err = p.check(text, within)
		}
		if err != nil && p.List {
			return nil, fmt.Errorf("has an item, number %d, that %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (p *parameter) spellItem(item any) (string, error) {
	value := reflect.ValueOf(item)
	_, isNumber := item.(json.Number)
	switch {
	case p.Type == Integer:
		if n, ok := wholeNumber(item); ok {
			return strconv.FormatInt(n, 10), nil
		}
	case p.Type == Boolean && value.Kind() == reflect.Bool:
		if value.Bool() {
			return p.Flag, nil
		}
		return "", nil
	case p.Type == Boolean || value.Kind() != reflect.String || isNumber:
	case p.Type == Path:
		return plainPath(value.String()), nil
	default:
		return value.String(), nil
	}
	return "", fmt.Errorf("must be %s, not %s", p.expects(), describeValue(item))
}

// check decides whether some value is spelled as text. Rendering and matching both end here, so that they agree.
func (p *parameter) check(text string, within *scope) error {
	if strings.ContainsRune(text, 0) {
		return errors.New("must not hold a NUL byte")
	}
	fits := true
	switch p.Type {
	case Integer:
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || strconv.FormatInt(n, 10) != text {
			fits = false
		} else if p.Min != nil && n < *p.Min || p.Max != nil && n > *p.Max {
			return fmt.Errorf("must be %s, not %d", p.expects(), n)
		}
	case Boolean:
		if text != p.Flag {
			return fmt.Errorf("must be %s, not %s", quote(p.Flag), quote(text))
		}
	case Enum:
		fits = slices.Contains(p.Values, text)
	case Word:
		fits = text != "" && text[0] != '-' && !strings.ContainsFunc(text, breaksWord)
	case Path:
		if text != plainPath(text) {
			return fmt.Errorf("must be written %s", quote(plainPath(text)))
		}
		if fits = text != ""; fits && within != nil {
			return within.check(text)
		}
	}
	if !fits || p.pattern != nil && !p.pattern.MatchString(text) {
		return fmt.Errorf("must be %s, not %s", p.expects(), quote(text))
	}
	return nil
}

func breaksWord(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// expects describes one value.
func (p *parameter) expects() string {
	var kind string
	switch {
	case p.Min != nil && p.Max != nil:
		kind = fmt.Sprintf("an integer from %d to %d", *p.Min, *p.Max)
	case p.Min != nil:
		kind = fmt.Sprintf("an integer of at least %d", *p.Min)
	case p.Max != nil:
		kind = fmt.Sprintf("an integer of at most %d", *p.Max)
	case p.Type == Enum:
		kind = fmt.Sprintf("one of %q", p.Values)
	default:
		kind = map[ParamType]string{
			Integer: "an integer", Boolean: "true or false", Text: "a string", Path: "a path",
			Word: "a word (a string with no leading dash, white space or control character)",
		}[p.Type]
	}
	if p.pattern != nil {
		kind += " that matches `" + sandbox.Printable(p.Pattern) + "`"
	}
	return kind
}

func wholeNumber(value any) (int64, bool) {
	if number, ok := value.(json.Number); ok {
		if n, err := number.Int64(); err == nil {
			return n, true
		}
		float, err := number.Float64()
		if value = float; err != nil {
			return 0, false
		}
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return int64(v.Uint()), v.Uint() <= math.MaxInt64
	case v.CanFloat():
		// From 2^53 on, a float may be another number than the one that was written.
		return int64(v.Float()), v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) < 1<<53
	}
	return 0, false
}

// itemsOf copies a slice of any type.
func itemsOf(value any) (items []any, isList bool) {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return nil, false
	}
	items = make([]any, list.Len())
	for i := range items {
		items[i] = list.Index(i).Interface()
	}
	return items, true
}

func describeValue(value any) string {
	if number, ok := value.(json.Number); ok {
		return fmt.Sprintf("the number %.40s", number)
	}
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return "null"
	case v.Kind() == reflect.String:
		return "the string " + quote(v.String())
	case v.Kind() == reflect.Bool:
		return fmt.Sprint(value)
	case v.CanInt() || v.CanUint() || v.CanFloat():
		return fmt.Sprint("the number ", value)
	case v.Kind() == reflect.Slice:
		return "a list"
	}
	return "an object"
}
