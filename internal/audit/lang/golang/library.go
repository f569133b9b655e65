package golang

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var library = sync.OnceValue(func() *model.Library {
	return model.Load(model.Library{
		Rows: model.Rows{
			Functions: model.Expand(standardFunctions, featureFunctions, validators, parserRows(), encoders, sinks, remoteSinks, codeSinks, handlerFunctions),
			Methods:   model.WithHandlers(model.Expand(standardMethods, inputMethods), handlerMethods),
			Schemas:   model.Expand(types),
		},
		Semantics: semantics,
		Aliases:   model.Expand(aliases), Injected: model.Expand(injected), Schemes: []string{"Scheme"},
		Ambient: map[string]model.Input{"os.Stdin": {Role: model.Stdin}},
		Tool:    tool, Dispatcher: dispatcher, Processes: processes, Guard: guard,
	})
})

// The lowering calls these for syntax that has no node of its own.
const (
	decodeHelper      = "<decode>"
	rangeHelper       = "<range>"
	receiveHelper     = "<receive>"
	sendHelper        = "<send>"
	sliceHelper       = "<slice>"
	conformHelper     = "<conform>"
	dispatchHelper    = "<dispatch>"
	fillHelper        = "<fill>"
	insertHelper      = "<insert>"
	mapHelper         = "<each>"
	replaceSomeHelper = "<replaceSome>"
	objectType        = "<object>"
	allTypes          = "<all>"
	optionalType      = "<optional>"
	listType          = "<list>"
	mapType           = "<map>"
)

// snippetNames lets a snippet without its imports scan.
var snippetNames = map[string]string{"exec": "os/exec", "os": "os", "fmt": "fmt", "strings": "strings"}

// The keys of these tables are spelled out by model.Expand. "go" holds the predeclared names.

var aliases = map[string]string{
	"github.com/modelcontextprotocol/go-sdk/mcp github.com/mark3labs/mcp-go/{mcp,server,client,client/transport} github.com/ThinkInAIXYZ/go-mcp/{protocol,server}": "mcp",
	"golang.org/x/sys/execabs":                       "os/exec",
	"golang.org/x/sys/unix":                          "syscall",
	"golang.org/x/exp/slices":                        "slices",
	"github.com/pkg/errors":                          "errors",
	"path/filepath":                                  "path",
	"bytes":                                          "strings",
	"github.com/gin-gonic/gin":                       "gin",
	"github.com/gofiber/fiber":                       "fiber",
	"github.com/mcp-shellguard/shellguard/guard":     "guard",
	"github.com/coder/websocket nhooyr.io/websocket": "websocket",
	"github.com/labstack/echo":                       "echo",
	"github.com/alessio/shellescape al.essio.dev/pkg/shellescape": "shellescape",
	"github.com/kballard/go-shellquote":                           "shellquote",
	"github.com/google/shlex github.com/mattn/go-shellwords":      "shlex",
}

var standardFunctions = map[string]model.Model{
	"go.len": model.On(model.Length),
	"go.{string,byte,rune,any} encoding/json.{NewDecoder,RawMessage} io.{ReadAll,LimitReader} strings.NewReader net/http.HandlerFunc maps.Clone": model.On(model.Identity),
	"os.ExpandEnv os/exec.LookPath net/url.{Parse,ParseRequestURI} io.NopCloser":                                                                 model.On(model.Identity),
	"net/http.MaxBytesReader":                             {Builtin: model.Identity, Subject: 2},
	"os.Exit log.{Fatal,Fatalf,Fatalln,Panic,Panicf}":     {Builtin: model.Exit},
	"errors.{New,Errorf} fmt.Errorf":                      {Builtin: model.NewError},
	"encoding/json.{Marshal,MarshalIndent} strconv.Quote": model.On(model.Encode),
	"go.{cap,int,int8,int16,int32,int64,uint,uint8,uint16,uint32,uint64,float32,float64} math.* strconv.{Itoa,FormatInt,FormatUint,FormatFloat,FormatBool} github.com/spf13/cast.To{Int,Int64,Float64,Bool}": {Builtin: model.GivesNumber},
	"strings.HasSuffix path.IsLocal errors.{Is,As}": {Builtin: model.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{os,net,net/http,log,log/slog,time,context,database/sql,crypto/sha256,crypto/rand}.* path.Glob fmt.{Print,Printf,Println} go.{delete,close}": {Builtin: model.Opaque},

	"os.WriteFile io/ioutil.WriteFile":              model.On(model.WriteFile),
	"os.{ReadFile,Open} io/ioutil.ReadFile":         model.On(model.ReadFile),
	"os.Rename":                                     model.On(model.CopyFile),
	"os.{Create,OpenFile}":                          model.On(model.CreateFile),
	"database/sql..{Exec,Query,QueryRow}{,Context}": {Builtin: model.Query, Path: "database/sql"},
	"database/sql..Scan":                            {Builtin: model.Fetch, Path: "database/sql"},
	"os.MkdirTemp io/ioutil.TempDir":                {Builtin: model.TempName},
	"os.CreateTemp io/ioutil.TempFile":              {Builtin: model.TempName, Property: "Name()"},

	"fmt.Sprintf":                                        model.On(model.Printf),
	"fmt.Fprintf":                                        model.On(model.WriteFormatted),
	"fmt.{Fprint,Fprintln} io.WriteString":               model.On(model.Push),
	"fmt.{Sprint,Sprintln} net.JoinHostPort":             model.On(model.Append),
	"strings.{Builder,Buffer,NewBuffer,NewBufferString}": {Builtin: model.ListOf},
	"strings.TrimSpace":                                  model.On(model.Trim),
	"strings.ToLower":                                    model.On(model.Lower),
	"strings.ToUpper":                                    model.On(model.Upper),
	"strings.{TrimSuffix,TrimRight,CutSuffix} path.{Clean,Dir,ToSlash,FromSlash,EvalSymlinks}": model.On(model.SameText),
	"strings.{TrimPrefix,CutPrefix}":                   model.On(model.Substring),
	"strings.{TrimLeft,Trim}":                          model.On(model.TrimStart),
	"path.{Base,Ext}":                                  model.On(model.Substring),
	"strings.{Replace,ReplaceAll}":                     model.On(model.ReplaceAll),
	"strings.{Split,SplitN,SplitSeq,Fields,FieldsSeq}": model.On(model.Split),
	"strings.Join":                                     model.On(model.Join),
	"strings.HasPrefix":                                model.On(model.StartsWith),
	"{strings,slices}.Contains strings.ContainsRune":   model.On(model.Contains),
	"strings.ContainsAny":                              model.On(model.ContainsAny),
	"{strings,slices}.{Index,IndexFunc} strings.{IndexByte,IndexRune}": model.On(model.IndexOf),
	"regexp.{MustCompile,Compile}":                                     model.On(model.NewRegexp),
	"regexp.MatchString":                                               model.On(model.Test),
	"path.Join":                                                        {Builtin: model.PathJoin},
	"path.Abs":                                                         {Builtin: model.PathResolve},
	"shlex.{Split,Parse} shellquote.Split":                             model.On(model.ShellSplit),

	"go.append":     model.On(model.AppendItems),
	"slices.Concat": model.On(model.Append),
	"slices.{Clone,Sorted,Collect,Values,Compact}": model.On(model.NewList),
	"{strings,slices}.ContainsFunc":                model.On(model.Some),
	"sync.Map":                                     {Builtin: model.NewMap},
	"maps.Keys":                                    model.On(model.Keys),
	"maps.Values":                                  model.On(model.Values),

	decodeHelper: model.On(model.DecodeInto), "maps.Copy": model.On(model.Merge), rangeHelper: model.On(model.Entries),
	receiveHelper: model.On(model.AnyItem), sendHelper: model.On(model.Push), sliceHelper: model.On(model.Slice),
	conformHelper: model.On(model.Conform), insertHelper: model.On(model.Insert), mapHelper: model.On(model.Map),
	fillHelper: model.On(model.Substring), replaceSomeHelper: model.On(model.Replace),
	"<{list,map,object,optional,all}>": {Builtin: model.BuildSchema},
}

var standardMethods = map[string]model.Model{
	"MatchString":        {Builtin: model.Test},
	"FindStringSubmatch": {Builtin: model.Match},
	"ReplaceAllString ReplaceAllStringFunc ReplaceAllLiteralString": {Builtin: model.ReplaceAll},
	"Write WriteString WriteRune WriteByte":                         {Builtin: model.Push},
	"String Bytes":                                                  {Builtin: model.BuiltText},
	"Get Load Value":                                                {Builtin: model.GetKey},
	"Store":                                                         {Builtin: model.SetKey},
	"Do Go":                                                         model.On(model.Invoke),
	"GetArguments GetRawArguments {Get,Require}String{,Slice}": {Builtin: model.Argument},
	"{Get,Require}{Int,Float}{,Slice}":                         {Builtin: model.GivesNumber},
	"RequireBool GetBool":                                      {Builtin: model.GivesBool},
}
