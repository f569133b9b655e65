package python

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

var library = sync.OnceValue(func() *ir.Library {
	return &ir.Library{
		Functions: ir.Expand(standardFunctions, sinks, handlerFunctions),
		Methods:   ir.WithHandlers(ir.Expand(standardMethods), handlerMethods),
		Aliases:   ir.Expand(aliases), Schemas: ir.Expand(types), Injected: ir.Expand(injected),
		Ambient:       ir.Expand(map[string]ir.Input{"{flask,quart}.request": httpRequest}),
		Validating:    []string{"pydantic.BaseModel"},
		Enums:         []string{"enum.Enum", "enum.StrEnum", "enum.IntEnum"},
		ServerFields:  []string{"_tool_manager", "request_handlers"},
		ServerMethods: []string{"add_tool", "get_capabilities"},
		Properties:    ir.Expand(pathProperties), Invoker: "__call__",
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

// The keys of these tables are spelled out by ir.Expand.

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

var standardFunctions = map[string]ir.Model{
	"len":                 ir.On(ir.Length),
	"jsonschema.validate": {Builtin: ir.ValidateJSON, Subject: 2, Text: "raise"},
	"copy.{copy,deepcopy} asyncio.{run,wait_for,create_task,ensure_future,shield} reversed iter dataclasses.dataclass contextlib.{contextmanager,asynccontextmanager} abc.abstractmethod": ir.On(ir.Identity),
	"shutil.which urllib.parse.{urlparse,urlsplit}": ir.On(ir.Identity),
	"os.{getenv,environ.get}":                       {Builtin: ir.GetKey},
	"os.environ.copy":                               {Builtin: ir.Copy},
	"os.path.isabs":                                 ir.OnWith(ir.Check, "^/"),
	"typing.cast":                                   {Builtin: ir.Identity, Subject: 2},
	"importlib.import_module __import__":            ir.On(ir.Require),
	"sys.exit exit quit os._exit flask.abort":       {Builtin: ir.Exit},
	"bool":              ir.On(ir.Truthy),
	"isinstance":        ir.On(ir.IsInstance),
	"getattr":           ir.On(ir.GetKey),
	"setattr":           ir.On(ir.SetKey),
	"hasattr":           ir.On(ir.Contains),
	"functools.partial": ir.OnWith(ir.Bind, "plain"),
	"functools.wraps":   ir.On(ir.Wraps),
	"asyncio.to_thread anyio.to_thread.run_sync anyio.run starlette.concurrency.run_in_threadpool": ir.OnWith(ir.CallWith, "plain"),
	"json.loads yaml.{safe_load,load} ast.literal_eval":                                            ir.On(ir.Decode),
	"json.dumps": ir.On(ir.Encode),
	"repr":       ir.OnWith(ir.Encode, "'"),
	"int float abs round ord hash id sum time.{time,monotonic} math.* os.getpid": {Builtin: ir.GivesNumber},
	"callable issubclass os.path.{exists,isfile,isdir}":                          {Builtin: ir.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{requests,httpx,aiohttp,urllib.request,logging,tempfile,glob,hashlib,uuid,secrets,datetime,socket,sqlite3,platform}.* open print type input os.{listdir,walk,scandir,stat,getcwd} git.{Repo,Git}": {Builtin: ir.Opaque},
	"{boto3,botocore,kubernetes,docker,paramiko,asyncssh,redis,pymongo,psycopg,psycopg2,psutil,openai,anthropic,litellm}.* subprocess.CompletedProcess":                                                {Builtin: ir.Opaque},

	"str os.fspath": ir.On(ir.ToText),
	"os.path.join pathlib.{Path,PurePath,PosixPath}":                      {Builtin: ir.PathJoin},
	"os.path.{abspath,realpath}":                                          {Builtin: ir.PathResolve},
	"os.path.{normpath,expanduser,dirname} textwrap.dedent":               ir.On(ir.SameText),
	"os.path.basename":                                                    ir.On(ir.Substring),
	"shlex.{quote,join}":                                                  ir.On(ir.ShellQuote),
	"shlex.split":                                                         ir.On(ir.ShellSplit),
	"urllib.parse.{quote,quote_plus}":                                     ir.OnWith(ir.Recode, `[\w.~/%+-]`),
	"base64.b64encode":                                                    ir.OnWith(ir.Recode, `[A-Za-z0-9+/=]`),
	"base64.urlsafe_b64encode werkzeug.utils.secure_filename":             ir.OnWith(ir.Recode, `[\w.=-]`),
	"ipaddress.{ip_address,ip_network,IPv4Address,IPv4Network} uuid.UUID": ir.OnWith(ir.Parse, `^\w[\w:./-]*$`),
	"re.compile":          ir.On(ir.NewRegexp),
	"re.{search,findall}": ir.On(ir.Match),
	"re.match":            ir.OnWith(ir.Match, "^"),
	"re.fullmatch":        ir.OnWith(ir.Match, "^$"),
	"re.sub":              {Builtin: ir.ReplaceAll, Subject: 3, Text: "template"},
	"re.split":            {Builtin: ir.Split, Subject: 2},

	"list tuple set frozenset sorted collections.deque": ir.On(ir.NewList),
	"asyncio.gather": {Builtin: ir.ListOf},
	"dict collections.OrderedDict vars dataclasses.asdict types.{SimpleNamespace,MappingProxyType}": ir.On(ir.NewMap),
	"enumerate": ir.On(ir.Entries),
	"next":      ir.On(ir.AnyItem),
	"any":       ir.On(ir.Some),
	"all":       ir.On(ir.Every),
	"map":       {Builtin: ir.Map, Subject: 2},
	"filter":    {Builtin: ir.Filter, Subject: 2},

	"pydantic.{Field,constr,StringConstraints} fastapi.{Query,Path,Body,Form}": {Builtin: ir.BuildSchema, Text: "named"},
	"pydantic.{TypeAdapter,AfterValidator,conint,confloat} typing.Annotated":   {Builtin: ir.BuildSchema},

	assertHelper: ir.On(ir.Assert), eitherHelper: ir.On(ir.Either), enterHelper: ir.OnWith(ir.Enter, "__enter__ __aenter__"),
	numberHelper: ir.On(ir.Parse), replaceSomeHelper: {Builtin: ir.Replace, Subject: 3, Text: "template"},
	extendHelper: ir.On(ir.Extend), filterHelper: ir.On(ir.Filter), flatMapHelper: ir.On(ir.FlatMap),
	gettersHelper: ir.On(ir.DefineGetters), inheritHelper: ir.On(ir.Inherit), mapHelper: ir.On(ir.Map),
	printfHelper: ir.OnWith(ir.Printf, "tuple"), sliceHelper: ir.On(ir.Slice),
}

var pathProperties = map[string]ir.Model{
	"parent":           {Builtin: ir.SameText},
	"name stem suffix": {Builtin: ir.Substring},
}

var standardMethods = map[string]ir.Model{
	"encode decode expanduser with_suffix geturl as_posix sort result": {Builtin: ir.Identity},
	"run_in_executor": {Builtin: ir.CallWith, Subject: 2, Text: "plain"},
	"submit":          ir.OnWith(ir.CallWith, "plain"),
	"run_until_complete enter_context enter_async_context": ir.On(ir.Identity),
	"model_validate parse_obj model_validate_json":         {Builtin: ir.Validate},
	"model_dump dict": {Builtin: ir.NewMap},
	"copy model_copy": {Builtin: ir.Copy},
	"read_text read_bytes glob rglob iterdir stat": {Builtin: ir.Opaque},
	"joinpath with_name with_stem":                 {Builtin: ir.Append},
	"is_absolute":                                  {Builtin: ir.Check, Text: "^/"},
	"resolve absolute":                             {Builtin: ir.PathResolve},
	"exists is_file is_dir endswith":               {Builtin: ir.GivesBool},
	"count":                                        {Builtin: ir.GivesNumber},

	"strip rstrip":   {Builtin: ir.SameText, Text: "trim"},
	"lower casefold": {Builtin: ir.SameText, Text: "lower"},
	"upper":          {Builtin: ir.SameText, Text: "upper"},
	"title capitalize ljust rjust zfill removesuffix": {Builtin: ir.SameText},
	"lstrip removeprefix":                             {Builtin: ir.TrimStart},
	"replace":                                         {Builtin: ir.ReplaceAll},
	"sub":                                             {Builtin: ir.ReplaceAll, Text: "template"},
	"split rsplit splitlines":                         {Builtin: ir.Split},
	"format format_map":                               {Builtin: ir.FillBraces},
	"join":                                            {Builtin: ir.Join, Text: "separator"},
	"startswith":                                      {Builtin: ir.StartsWith},
	"search findall":                                  {Builtin: ir.Match},
	"match":                                           {Builtin: ir.Match, Text: "^"},
	"fullmatch":                                       {Builtin: ir.Match, Text: "^$"},
	"isdigit isnumeric isdecimal":                     {Builtin: ir.Check},
	"isalnum isalpha isidentifier":                    {Builtin: ir.Check, Text: `^\w+$`},
	"hexdigest hex":                                   {Builtin: ir.Recode, Text: `[0-9a-f]`},

	"append add": {Builtin: ir.Push},
	"extend":     {Builtin: ir.Extend},
	"insert":     {Builtin: ir.Splice, Text: "insert"},
	"pop group":  {Builtin: ir.AnyItem},
	"find index": {Builtin: ir.IndexOf},

	"keys":       {Builtin: ir.Keys},
	"values":     {Builtin: ir.Values},
	"items":      {Builtin: ir.Entries},
	"get":        {Builtin: ir.GetKey},
	"setdefault": {Builtin: ir.SetKey, Text: "default"},
	"update":     {Builtin: ir.Merge},
}

// types holds the annotations that pydantic enforces, for FastMCP and FastAPI among others.
var types = map[string]ir.SchemaRule{
	"str StrictStr": {Op: ir.SchemaText},
	"int float Decimal StrictInt StrictFloat PositiveInt NonNegativeInt PositiveFloat NonNegativeFloat conint confloat": {Op: ir.SchemaNumber},
	"bool StrictBool": {Op: ir.SchemaBool},
	"UUID UUID4 datetime date IPv4Address IPvAnyAddress":  {Op: ir.SchemaText, Pattern: `^\w[\w:.+-]*$`},
	"HttpUrl AnyUrl AnyHttpUrl":                           {Op: ir.SchemaText, Pattern: `^[A-Za-z]`},
	"Field constr StringConstraints Query Path Body Form": {Op: ir.SchemaPattern},
	"Literal":                                {Op: ir.SchemaOneOf},
	"list List set Set tuple Tuple Sequence": {Op: ir.SchemaList},
	"dict Dict Mapping":                      {Op: ir.SchemaRecord},
	"Optional NotRequired":                   {Op: ir.SchemaOptional},
	"Union":                                  {Op: ir.SchemaUnion},
	"validate_python validate_json":          {Op: ir.SchemaParse},
	"Annotated TypeAdapter":                  {Op: ir.SchemaAll},
	"AfterValidator":                         {Op: ir.SchemaTransform},
}
