package python

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var library = sync.OnceValue(func() *model.Library {
	return &model.Library{
		Functions: model.Expand(standardFunctions, sinks, handlerFunctions),
		Methods:   model.WithHandlers(model.Expand(standardMethods), handlerMethods),
		Aliases:   model.Expand(aliases), Schemas: model.Expand(types), Injected: model.Expand(injected),
		Ambient:       model.Expand(map[string]model.Input{"{flask,quart}.request": httpRequest}),
		Validating:    []string{"pydantic.BaseModel"},
		Enums:         []string{"enum.Enum", "enum.StrEnum", "enum.IntEnum"},
		ServerFields:  []string{"_tool_manager", "request_handlers"},
		ServerMethods: []string{"add_tool", "get_capabilities"},
		Properties:    model.Expand(pathProperties), Invoker: "__call__",
		Finishers: []string{"__post_init__", "model_post_init", validateModel},
		Tool:      tool, Dispatcher: dispatcher, Initializer: "__init__", Stringer: "__str__",
		ExplicitReceiver: true, MapsYieldKeys: true, EmptyIsFalse: true,
	}
})

// The lowering calls these for syntax that has no node of its own. No name in Python can spell them.
const (
	assertHelper      = "<assert>"
	eitherHelper      = "<either>"
	enterHelper       = "<enter>"
	extendHelper      = "<extend>"
	filterHelper      = "<filter>"
	flatMapHelper     = "<flatMap>"
	gettersHelper     = "<getters>"
	inheritHelper     = "<inherit>"
	mapHelper         = "<map>"
	printfHelper      = "<printf>"
	sliceHelper       = "<slice>"
	dispatchHelper    = "<dispatch>"
	numberHelper      = "<number>"
	replaceSomeHelper = "<replaceSome>"
	validateModel     = "<validate>"
)

// The keys of these tables are spelled out by model.Expand.

var aliases = map[string]string{
	"builtins __builtins__":             "",
	"typing_extensions collections.abc": "typing",
	"posixpath":                         "os.path",
	"asyncio.subprocess":                "asyncio",
	"pipes":                             "shlex",
	"regex":                             "re",
	"pydantic.{v1,types,fields,networks,functional_validators}": "pydantic",
	"git.{repo,cmd,repo.base}":                                  "git",
	"git.Repo.{init,clone_from}":                                "git.Repo",
	"git.Repo().git":                                            "git.Git()",
	"mcp.{client,client.stdio}":                                 "mcp",
	"mcp.server.{fastmcp,mcpserver} fastmcp.{server,server.context,client,client.transports,tools,tools.tool,tools.function_tool,dependencies,contrib.mcp_mixin}": "fastmcp",
	"mcp.server.{lowlevel,lowlevel.server}":           "mcp.server",
	"mcp.server.{fastmcp,mcpserver}.{server,context}": "fastmcp",
	"asyncio.{get_event_loop,new_event_loop}":         "asyncio.get_running_loop",
	"agents.{mcp,mcp.server}":                         "agents",
	"starlette.{requests,routing,websockets}":         "starlette",
}

var standardFunctions = map[string]model.Model{
	"len":                 model.On(model.Length),
	"jsonschema.validate": {Builtin: model.ValidateJSON, Subject: 2, Text: "raise"},
	"copy.{copy,deepcopy} asyncio.{run,wait_for,create_task,ensure_future,shield} reversed iter dataclasses.dataclass contextlib.{contextmanager,asynccontextmanager} abc.abstractmethod": model.On(model.Identity),
	"shutil.which urllib.parse.{urlparse,urlsplit}": model.On(model.Identity),
	"os.{getenv,environ.get}":                       {Builtin: model.GetKey},
	"os.environ.copy":                               {Builtin: model.Copy},
	"os.path.isabs":                                 model.OnWith(model.Check, "^/"),
	"typing.cast":                                   {Builtin: model.Identity, Subject: 2},
	"importlib.import_module __import__":            model.On(model.Require),
	"sys.exit exit quit os._exit flask.abort":       {Builtin: model.Exit},
	"bool":              model.On(model.Truthy),
	"isinstance":        model.On(model.IsInstance),
	"getattr":           model.On(model.GetKey),
	"setattr":           model.On(model.SetKey),
	"hasattr":           model.On(model.Contains),
	"functools.partial": model.OnWith(model.Bind, "plain"),
	"functools.wraps":   model.On(model.Wraps),
	"asyncio.to_thread anyio.to_thread.run_sync anyio.run starlette.concurrency.run_in_threadpool": model.OnWith(model.CallWith, "plain"),
	"json.loads yaml.{safe_load,load} ast.literal_eval":                                            model.On(model.Decode),
	"json.dumps": model.On(model.Encode),
	"repr":       model.OnWith(model.Encode, "'"),
	"int float abs round ord hash id sum time.{time,monotonic} math.* os.getpid": {Builtin: model.GivesNumber},
	"callable issubclass os.path.{exists,isfile,isdir}":                          {Builtin: model.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{requests,httpx,aiohttp,urllib.request,logging,tempfile,glob,hashlib,uuid,secrets,datetime,socket,sqlite3,platform}.* open print type input os.{listdir,walk,scandir,stat,getcwd} git.{Repo,Git}": {Builtin: model.Opaque},
	"{boto3,botocore,kubernetes,docker,paramiko,asyncssh,redis,pymongo,psycopg,psycopg2,psutil,openai,anthropic,litellm}.* subprocess.CompletedProcess":                                                {Builtin: model.Opaque},

	"str os.fspath": model.On(model.ToText),
	"os.path.join pathlib.{Path,PurePath,PosixPath}":                      {Builtin: model.PathJoin},
	"os.path.{abspath,realpath}":                                          {Builtin: model.PathResolve},
	"os.path.{normpath,expanduser,dirname} textwrap.dedent":               model.On(model.SameText),
	"os.path.basename":                                                    model.On(model.Substring),
	"shlex.{quote,join}":                                                  model.On(model.ShellQuote),
	"shlex.split":                                                         model.On(model.ShellSplit),
	"urllib.parse.{quote,quote_plus}":                                     model.OnWith(model.Recode, `[\w.~/%+-]`),
	"base64.b64encode":                                                    model.OnWith(model.Recode, `[A-Za-z0-9+/=]`),
	"base64.urlsafe_b64encode werkzeug.utils.secure_filename":             model.OnWith(model.Recode, `[\w.=-]`),
	"ipaddress.{ip_address,ip_network,IPv4Address,IPv4Network} uuid.UUID": model.OnWith(model.Parse, `^\w[\w:./-]*$`),
	"re.compile":          model.On(model.NewRegexp),
	"re.{search,findall}": model.On(model.Match),
	"re.match":            model.OnWith(model.Match, "^"),
	"re.fullmatch":        model.OnWith(model.Match, "^$"),
	"re.sub":              {Builtin: model.ReplaceAll, Subject: 3, Text: "template"},
	"re.split":            {Builtin: model.Split, Subject: 2},

	"list tuple set frozenset sorted collections.deque": model.On(model.NewList),
	"asyncio.gather": {Builtin: model.ListOf},
	"dict collections.OrderedDict vars dataclasses.asdict types.{SimpleNamespace,MappingProxyType}": model.On(model.NewMap),
	"enumerate": model.On(model.Entries),
	"next":      model.On(model.AnyItem),
	"any":       model.On(model.Some),
	"all":       model.On(model.Every),
	"map":       {Builtin: model.Map, Subject: 2},
	"filter":    {Builtin: model.Filter, Subject: 2},

	"pydantic.{Field,constr,StringConstraints} fastapi.{Query,Path,Body,Form}": {Builtin: model.BuildSchema, Text: "named"},
	"pydantic.{TypeAdapter,AfterValidator,conint,confloat} typing.Annotated":   {Builtin: model.BuildSchema},

	assertHelper: model.On(model.Assert), eitherHelper: model.On(model.Either), enterHelper: model.OnWith(model.Enter, "__enter__ __aenter__"),
	numberHelper: model.On(model.Parse), replaceSomeHelper: {Builtin: model.Replace, Subject: 3, Text: "template"},
	extendHelper: model.On(model.Extend), filterHelper: model.On(model.Filter), flatMapHelper: model.On(model.FlatMap),
	gettersHelper: model.On(model.DefineGetters), inheritHelper: model.On(model.Inherit), mapHelper: model.On(model.Map),
	printfHelper: model.OnWith(model.Printf, "tuple"), sliceHelper: model.On(model.Slice),
}

var pathProperties = map[string]model.Model{
	"parent":           {Builtin: model.SameText},
	"name stem suffix": {Builtin: model.Substring},
}

var standardMethods = map[string]model.Model{
	"encode decode expanduser with_suffix geturl as_posix sort result": {Builtin: model.Identity},
	"run_in_executor": {Builtin: model.CallWith, Subject: 2, Text: "plain"},
	"submit":          model.OnWith(model.CallWith, "plain"),
	"run_until_complete enter_context enter_async_context": model.On(model.Identity),
	"model_validate parse_obj model_validate_json":         {Builtin: model.Validate},
	"model_dump dict": {Builtin: model.NewMap},
	"copy model_copy": {Builtin: model.Copy},
	"read_text read_bytes glob rglob iterdir stat": {Builtin: model.Opaque},
	"joinpath with_name with_stem":                 {Builtin: model.Append},
	"is_absolute":                                  {Builtin: model.Check, Text: "^/"},
	"resolve absolute":                             {Builtin: model.PathResolve},
	"exists is_file is_dir endswith":               {Builtin: model.GivesBool},
	"count":                                        {Builtin: model.GivesNumber},

	"strip rstrip":   {Builtin: model.SameText, Text: "trim"},
	"lower casefold": {Builtin: model.SameText, Text: "lower"},
	"upper":          {Builtin: model.SameText, Text: "upper"},
	"title capitalize ljust rjust zfill removesuffix": {Builtin: model.SameText},
	"lstrip removeprefix":                             {Builtin: model.TrimStart},
	"replace":                                         {Builtin: model.ReplaceAll},
	"sub":                                             {Builtin: model.ReplaceAll, Text: "template"},
	"split rsplit splitlines":                         {Builtin: model.Split},
	"format format_map":                               {Builtin: model.FillBraces},
	"join":                                            {Builtin: model.Join, Text: "separator"},
	"startswith":                                      {Builtin: model.StartsWith},
	"search findall":                                  {Builtin: model.Match},
	"match":                                           {Builtin: model.Match, Text: "^"},
	"fullmatch":                                       {Builtin: model.Match, Text: "^$"},
	"isdigit isnumeric isdecimal":                     {Builtin: model.Check},
	"isalnum isalpha isidentifier":                    {Builtin: model.Check, Text: `^\w+$`},
	"hexdigest hex":                                   {Builtin: model.Recode, Text: `[0-9a-f]`},

	"append add": {Builtin: model.Push},
	"extend":     {Builtin: model.Extend},
	"insert":     {Builtin: model.Splice, Text: "insert"},
	"pop group":  {Builtin: model.AnyItem},
	"find index": {Builtin: model.IndexOf},

	"keys":       {Builtin: model.Keys},
	"values":     {Builtin: model.Values},
	"items":      {Builtin: model.Entries},
	"get":        {Builtin: model.GetKey},
	"setdefault": {Builtin: model.SetKey, Text: "default"},
	"update":     {Builtin: model.Merge},
}

// types holds the annotations that pydantic enforces, for FastMCP and FastAPI among others.
var types = map[string]model.SchemaRule{
	"str StrictStr": {Op: model.SchemaText},
	"int float Decimal StrictInt StrictFloat PositiveInt NonNegativeInt PositiveFloat NonNegativeFloat conint confloat": {Op: model.SchemaNumber},
	"bool StrictBool": {Op: model.SchemaBool},
	"UUID UUID4 datetime date IPv4Address IPvAnyAddress":  {Op: model.SchemaText, Pattern: `^\w[\w:.+-]*$`},
	"HttpUrl AnyUrl AnyHttpUrl":                           {Op: model.SchemaText, Pattern: `^[A-Za-z]`},
	"Field constr StringConstraints Query Path Body Form": {Op: model.SchemaPattern},
	"Literal":                                {Op: model.SchemaOneOf},
	"list List set Set tuple Tuple Sequence": {Op: model.SchemaList},
	"dict Dict Mapping":                      {Op: model.SchemaRecord},
	"Optional NotRequired":                   {Op: model.SchemaOptional},
	"Union":                                  {Op: model.SchemaUnion},
	"validate_python validate_json":          {Op: model.SchemaParse},
	"Annotated TypeAdapter":                  {Op: model.SchemaAll},
	"AfterValidator":                         {Op: model.SchemaTransform},
}
