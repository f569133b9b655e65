package golang

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Each pattern here is a claim, which the tests hold against the library itself.

var validators = map[string]model.Model{
	"unicode.{IsLetter,IsDigit,IsNumber,IsLower,IsUpper}": model.Tests(`[A-Za-z0-9]`),
	"path.IsAbs":  model.Tests(`(?s)[^\s-].*`),
	"net.ParseIP": model.Tests(`[0-9a-fA-F:.]+`),
}

// checker is a function whose last result is an error, and nil only where its first argument matches.
type checker struct {
	// admits is the pattern for that argument. Without one, it is a number.
	admits string
	// results counts those before the error. With echoes, the first may hold the argument as it came.
	results int
	echoes  bool
}

var parsers = model.Expand(map[string]checker{
	"strconv.{Atoi,ParseInt,ParseUint,ParseFloat,ParseBool} time.ParseDuration": {results: 1},
	"net.ParseCIDR":         {admits: `[0-9a-fA-F:./]+`, results: 2},
	"net/netip.ParsePrefix": {admits: `[0-9a-fA-F:./]+`, results: 1},
	"net.ParseMAC":          {admits: `\w[\w:.-]*`, results: 1},
	// An IPv6 address may end in a zone, which may hold anything.
	"net/netip.{ParseAddr,ParseAddrPort}": {admits: `(?s)[^\s-].*`, results: 1, echoes: true},
	// Parse takes any two characters for the braces around one, so that only its result is safe.
	"github.com/google/uuid.Parse":    {admits: `(?s).*`, results: 1},
	"github.com/google/uuid.Validate": {admits: `[\w{][\w{}:-]*`},
})

// parserRows gives each parser's check as a row, which parsing calls.
func parserRows() map[string]model.Model {
	rows := map[string]model.Model{}
	for path, p := range parsers {
		rows[path] = model.Tests(p.admits)
	}
	return rows
}

// parsing lowers a call of the parser at path.
func (l *lowerer) parsing(path string, text ir.Node) ir.Node {
	p, held := parsers[path], l.temporary()
	outcome := func(err ir.Node) ir.Node {
		values := slices.Repeat([]ir.Node{&ir.Operator{Op: ir.Arithmetic}}, p.results)
		if p.echoes {
			values[0] = held
		} else if p.results == 0 {
			return err
		}
		return results(append(values, err)...)
	}
	return &ir.If{Cond: ir.Intrinsic(path, &ir.Assign{Var: held, Value: text}), Then: outcome(ir.Nil), Else: outcome(ir.Intrinsic("errors.New", held))}
}

var encoders = map[string]model.Model{
	"net/url.QueryEscape":         model.Escapes(`[\w.~%+-]*`),
	"net/url.PathEscape":          model.Escapes(`[\w.~%+&$=:@-]*`),
	"encoding/hex.EncodeToString": model.Encodes(`[0-9a-f]*`),
	"encoding/base64.{Std,RawStd}Encoding.EncodeToString encoding/base32.{Std,Hex}Encoding.EncodeToString": model.Encodes(`[A-Za-z0-9+/=]*`),
	"encoding/base64.{URL,RawURL}Encoding.EncodeToString":                                                  model.Encodes(`[\w=-]*`),

	"net/url.{QueryUnescape,PathUnescape,ParseQuery} strconv.Unquote html.UnescapeString": model.On(model.Unescape),
	"encoding/{hex,base64,base32}..DecodeString":                                          model.On(model.Unescape),

	"shellescape.{Quote,QuoteCommand} shellquote.Join": model.On(model.ShellQuote),
}

// types holds what decoding enforces, and the parts of mcp-go's schemas that narrow input.
var types = map[string]model.SchemaRule{
	"string": {Op: model.SchemaText},
	"int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 Duration": {Op: model.SchemaNumber},
	"bool":                 {Op: model.SchemaBool},
	objectType:             {Op: model.SchemaOpen},
	allTypes:               {Op: model.SchemaAll},
	optionalType:           {Op: model.SchemaOptional},
	listType:               {Op: model.SchemaList},
	mapType:                {Op: model.SchemaRecord},
	"WithString WithArray": {Op: model.SchemaProperty},
	"Enum":                 {Op: model.SchemaOneOf, Spread: true},
	"Pattern":              {Op: model.SchemaPattern},
}
