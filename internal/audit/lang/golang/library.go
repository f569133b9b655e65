package golang

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

var library = sync.OnceValue(func() *ir.Library {
	return &ir.Library{
		Functions: ir.Expand(standardFunctions, sinks, handlerFunctions),
		Methods:   ir.WithHandlers(ir.Expand(standardMethods), handlerMethods),
		Aliases:   ir.Expand(aliases), Schemas: ir.Expand(types), Injected: ir.Expand(injected),
		Tool: tool, Dispatcher: dispatcher, EmptyIsFalse: true, Stringer: "String",
	}
})

// The lowering calls these for syntax that has no node of its own.
const (
	decodeHelper      = "<decode>"
	mergeHelper       = "<merge>"
	rangeHelper       = "<range>"
	receiveHelper     = "<receive>"
	sendHelper        = "<send>"
	sliceHelper       = "<slice>"
	conformHelper     = "<conform>"
	dispatchHelper    = "<dispatch>"
	fillHelper        = "<fill>"
	insertHelper      = "<insert>"
	mapHelper         = "<each>"
	numberHelper      = "<number>"
	replaceSomeHelper = "<replaceSome>"
	objectType        = "<object>"
	allTypes          = "<all>"
	optionalType      = "<optional>"
	listType          = "<list>"
	mapType           = "<map>"
)

// snippetNames lets a snippet without its imports scan.
var snippetNames = map[string]string{"exec": "os/exec", "os": "os", "fmt": "fmt", "strings": "strings"}

// The keys of these tables are spelled out by ir.Expand. "go" holds the predeclared names.

var aliases = map[string]string{
	"github.com/modelcontextprotocol/go-sdk/mcp github.com/mark3labs/mcp-go/{mcp,server,client,client/transport}": "mcp",
	"golang.org/x/sys/execabs": "os/exec",
	"golang.org/x/sys/unix":    "syscall",
	"golang.org/x/exp/slices":  "slices",
	"github.com/pkg/errors":    "errors",
	"path/filepath":            "path",
	"bytes":                    "strings",
	"github.com/gin-gonic/gin": "gin",
	"github.com/labstack/echo": "echo",
	"github.com/alessio/shellescape al.essio.dev/pkg/shellescape": "shellescape",
	"github.com/kballard/go-shellquote":                           "shellquote",
	"github.com/google/shlex github.com/mattn/go-shellwords":      "shlex",
}

var standardFunctions = map[string]ir.Model{
	"go.len": ir.On(ir.Length),
	"go.{string,byte,rune,any} encoding/json.{NewDecoder,RawMessage} io.{ReadAll,LimitReader} strings.NewReader net/http.HandlerFunc maps.Clone": ir.On(ir.Identity),
	"os.ExpandEnv os/exec.LookPath net/url.{Parse,ParseRequestURI} io.NopCloser":                                                                 ir.On(ir.Identity),
	"net/http.MaxBytesReader":                                  {Builtin: ir.Identity, Subject: 2},
	"go.panic os.Exit log.{Fatal,Fatalf,Fatalln,Panic,Panicf}": {Builtin: ir.Exit},
	"errors.{New,Errorf} fmt.Errorf":                           {Builtin: ir.NewError},
	"encoding/json.{Marshal,MarshalIndent} strconv.Quote":      ir.On(ir.Encode),
	"go.{cap,min,max,int,int8,int16,int32,int64,uint,uint8,uint16,uint32,uint64,float32,float64} math.* strconv.{Itoa,FormatInt,FormatUint,FormatFloat,FormatBool} github.com/spf13/cast.To{Int,Int64,Float64,Bool}": {Builtin: ir.GivesNumber},
	"strings.HasSuffix path.IsLocal errors.{Is,As}": {Builtin: ir.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{os,net,net/http,log,log/slog,time,context,database/sql,crypto/sha256,crypto/rand}.* path.Glob fmt.{Print,Printf,Println} go.{delete,close,recover}": {Builtin: ir.Opaque},

	"fmt.Sprintf":                                        ir.On(ir.Printf),
	"fmt.Fprintf":                                        ir.On(ir.WriteFormatted),
	"fmt.{Fprint,Fprintln} io.WriteString":               ir.On(ir.Push),
	"fmt.{Sprint,Sprintln} net.JoinHostPort":             ir.On(ir.Append),
	"strings.{Builder,Buffer,NewBuffer,NewBufferString}": {Builtin: ir.ListOf},
	"strings.TrimSpace":                                  ir.OnWith(ir.SameText, "trim"),
	"strings.ToLower":                                    ir.OnWith(ir.SameText, "lower"),
	"strings.ToUpper":                                    ir.OnWith(ir.SameText, "upper"),
	"strings.{TrimSuffix,TrimRight,CutSuffix} path.{Clean,Dir,ToSlash,FromSlash,EvalSymlinks}": ir.On(ir.SameText),
	"strings.{TrimLeft,TrimPrefix,CutPrefix,Trim}":                                             ir.On(ir.TrimStart),
	"path.{Base,Ext}":                                  ir.On(ir.Substring),
	"strings.{Replace,ReplaceAll}":                     ir.On(ir.ReplaceAll),
	"strings.{Split,SplitN,SplitSeq,Fields,FieldsSeq}": ir.On(ir.Split),
	"strings.Join":                                     ir.On(ir.Join),
	"strings.HasPrefix":                                ir.On(ir.StartsWith),
	"{strings,slices}.Contains strings.ContainsRune":   ir.On(ir.Contains),
	"strings.ContainsAny":                              ir.On(ir.ContainsAny),
	"{strings,slices}.{Index,IndexFunc} strings.{IndexByte,IndexRune}": ir.On(ir.IndexOf),
	"unicode.{IsLetter,IsDigit,IsNumber,IsLower,IsUpper}":              ir.OnWith(ir.Check, `^[A-Za-z0-9]$`),
	"path.IsAbs":                       ir.OnWith(ir.Check, "^/"),
	"net.ParseIP":                      ir.OnWith(ir.Check, `^[0-9a-fA-F:.]+$`),
	"regexp.{MustCompile,Compile}":     ir.On(ir.NewRegexp),
	"regexp.MatchString":               ir.On(ir.Test),
	"path.Join":                        {Builtin: ir.PathJoin},
	"path.Abs":                         {Builtin: ir.PathResolve},
	"net/url.{QueryEscape,PathEscape}": ir.OnWith(ir.Recode, `[\w.~%+-]`),
	"encoding/hex.EncodeToString":      ir.OnWith(ir.Recode, `[0-9a-f]`),
	"encoding/base64.{StdEncoding,URLEncoding,RawStdEncoding,RawURLEncoding}.EncodeToString": ir.OnWith(ir.Recode, `[\w+/=-]`),
	"shellescape.{Quote,QuoteCommand} shellquote.Join":                                       ir.On(ir.ShellQuote),
	"shlex.{Split,Parse} shellquote.Split":                                                   ir.On(ir.ShellSplit),

	"go.append":     ir.OnWith(ir.Append, "items"),
	"slices.Concat": ir.On(ir.Append),
	"go.copy":       ir.On(ir.Extend),
	"slices.{Clone,Sorted,Collect,Values,Compact}": ir.On(ir.NewList),
	"{strings,slices}.ContainsFunc":                ir.On(ir.Some),
	"sync.Map":                                     {Builtin: ir.NewMap},
	"maps.Keys":                                    ir.On(ir.Keys),
	"maps.Values":                                  ir.On(ir.Values),

	decodeHelper: ir.On(ir.DecodeInto), mergeHelper + " maps.Copy": ir.On(ir.Merge), rangeHelper: ir.On(ir.Entries),
	receiveHelper: ir.On(ir.AnyItem), sendHelper: ir.On(ir.Push), sliceHelper: ir.On(ir.Slice),
	conformHelper: ir.OnWith(ir.Validate, "raw"), insertHelper: ir.OnWith(ir.Splice, "insert"), mapHelper: ir.On(ir.Map),
	fillHelper: ir.On(ir.Substring), numberHelper: ir.On(ir.Check), replaceSomeHelper: ir.On(ir.Replace),
	"<{list,map,object,optional,all}>": {Builtin: ir.BuildSchema},
}

var standardMethods = map[string]ir.Model{
	"MatchString":                           {Builtin: ir.Test},
	"FindStringSubmatch":                    {Builtin: ir.Match},
	"ReplaceAllString":                      {Builtin: ir.ReplaceAll},
	"Write WriteString WriteRune WriteByte": {Builtin: ir.Push},
	"String Bytes":                          {Builtin: ir.ToText, Text: "builder"},
	"Get Load Value":                        {Builtin: ir.GetKey},
	"Store":                                 {Builtin: ir.SetKey},
	"Do Go":                                 ir.OnWith(ir.CallWith, "plain"),
	"GetArguments GetRawArguments {Get,Require}String{,Slice}": {Builtin: ir.Argument},
	"{Get,Require}{Int,Float}{,Slice}":                         {Builtin: ir.GivesNumber},
	"RequireBool GetBool":                                      {Builtin: ir.GivesBool},
}

// types holds what decoding enforces, and the parts of mcp-go's schemas that narrow input.
var types = map[string]ir.SchemaRule{
	"string": {Op: ir.SchemaText},
	"int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 Duration": {Op: ir.SchemaNumber},
	"bool":                 {Op: ir.SchemaBool},
	objectType:             {Op: ir.SchemaOpen},
	allTypes:               {Op: ir.SchemaAll},
	optionalType:           {Op: ir.SchemaOptional},
	listType:               {Op: ir.SchemaList},
	mapType:                {Op: ir.SchemaRecord},
	"WithString WithArray": {Op: ir.SchemaProperty},
	"Enum":                 {Op: ir.SchemaOneOf},
	"Pattern":              {Op: ir.SchemaPattern},
}
