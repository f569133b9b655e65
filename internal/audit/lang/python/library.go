package python

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var library = sync.OnceValue(func() *model.Library {
	return model.Load(model.Library{
		Rows: model.Rows{
			Functions: model.Expand(standardFunctions, databases(), featureFunctions, validators, encoders, sinks, remoteSinks, codeSinks, launchSinks, handlerFunctions),
			Methods:   model.WithHandlers(model.Expand(standardMethods, validatorMethods, inputMethods), handlerMethods),
			Schemas:   model.Expand(types),
		},
		Semantics: semantics, ListMethods: model.Expand(listMethods),
		Aliases: model.Expand(aliases), Releases: releases, Properties: model.Expand(pathProperties),
		Injected: model.Expand(injected), Ambient: model.Expand(ambient), Subclasses: model.Expand(subclasses),
		Validating:    []string{"pydantic.BaseModel"},
		OpenModels:    []string{"model_config.extra", "Config.extra"},
		Enums:         []string{"enum.Enum", "enum.StrEnum", "enum.IntEnum"},
		Schemes:       []string{"scheme"},
		ServerFields:  []string{"_tool_manager", "request_handlers"},
		ServerMethods: []string{"add_tool", "get_capabilities"},
		Tool:          tool, Dispatcher: dispatcher, Processes: processes,
	})
})

// The lowering calls these for syntax that has no node of its own. No name in Python can spell them.
const (
	assertHelper      = "<assert>"
	eitherHelper      = "<either>"
	enterHelper       = "<enter>"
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
	"pydantic.{v1,types,fields,networks,functional_validators,config,type_adapter}": "pydantic",
	"git.{repo,cmd,repo.base}":                  "git",
	"git.Repo.{init,clone_from}":                "git.Repo",
	"git.Repo().git":                            "git.Git()",
	"mcp.{client,client.stdio,types} mcp_types": "mcp",
	"mcp.server.{fastmcp,mcpserver} fastmcp.{server,server.context,client,client.transports,tools,tools.tool,tools.function_tool,dependencies,contrib.mcp_mixin,prompts,resources}": "fastmcp",
	"mcp.server.{lowlevel,lowlevel.server}":           "mcp.server",
	"mcp.server.{fastmcp,mcpserver}.{server,context}": "fastmcp",
	"asyncio.{get_event_loop,new_event_loop}":         "asyncio.get_running_loop",
	"agents.{mcp,mcp.server}":                         "agents",
	"fastapi.{requests,websockets}":                   "fastapi",
	"websockets.{server,asyncio,sync}":                "websockets",
	"starlette.{requests,routing,websockets}":         "starlette",
}

var standardFunctions = map[string]model.Model{
	"len": model.On(model.Length),
	"asyncio.{run,wait_for,create_task,ensure_future,shield} iter dataclasses.dataclass contextlib.{contextmanager,asynccontextmanager} abc.abstractmethod": model.On(model.Identity),
	"shutil.which urllib.parse.{urlparse,urlsplit}": model.On(model.Identity),
	"os.{getenv,environ.get}":                       {Builtin: model.GetKey},
	"os.environ.update":                             {Builtin: model.Merge},
	"os.environ.setdefault":                         {Builtin: model.SetKey},
	"os.environ.copy":                               {Builtin: model.Copy},
	"typing.cast":                                   {Builtin: model.Identity, Subject: 2},
	"importlib.import_module __import__":            model.On(model.Require),
	"sys.exit exit quit os._exit flask.abort":       {Builtin: model.Exit},
	"bool":              model.On(model.Truthy),
	"isinstance":        model.On(model.IsInstance),
	"getattr":           model.On(model.GetKey),
	"setattr":           model.On(model.SetKey),
	"hasattr":           model.On(model.Contains),
	"functools.partial": model.On(model.Partial),
	"functools.wraps":   model.On(model.Wraps),
	"asyncio.to_thread anyio.to_thread.run_sync anyio.run starlette.concurrency.run_in_threadpool": model.On(model.Invoke),
	"json.loads": model.On(model.Decode).Named("s"),
	"json.load yaml.{safe_load,load} ast.literal_eval": model.On(model.Decode),
	"json.dumps": model.On(model.Encode).Named("obj"),
	"repr":       model.On(model.Repr),
	"int float abs round ord hash id sum time.{time,monotonic} math.* os.getpid": {Builtin: model.GivesNumber},
	"callable issubclass os.path.{exists,isfile,isdir}":                          {Builtin: model.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{requests,httpx,aiohttp,urllib.request,logging,tempfile,glob,hashlib,uuid,secrets,datetime,socket,sqlite3,platform}.* print type os.{listdir,walk,scandir,stat,getcwd} git.{Repo,Git}": {Builtin: model.Opaque},
	"{boto3,botocore,kubernetes,docker,paramiko,asyncssh,redis,pymongo,psycopg,psycopg2,psutil,openai,anthropic,litellm}.* subprocess.CompletedProcess":                                     {Builtin: model.Opaque},

	"open {io,codecs,aiofiles}.open os.fdopen":     model.On(model.OpenFile).Named("file mode"),
	"os.{rename,replace}":                          model.On(model.CopyFile),
	"shutil.{move,copy,copy2,copyfile}":            {Builtin: model.CopyFile, Subject: 1, Params: "src dst"},
	"os.open":                                      model.On(model.CreateFile),
	"os.write":                                     model.On(model.WriteFile),
	"tempfile.{mkdtemp,mktemp,TemporaryDirectory}": {Builtin: model.TempName},
	"tempfile.NamedTemporaryFile":                  {Builtin: model.TempName, Property: "name"},
	"tempfile.mkstemp":                             {Builtin: model.TempName, Property: "1"},
	"glob.escape":                                  model.On(model.SameText),
	"mcp.{Tool,ListToolsResult}":                   model.On(model.FromEntries),
	"pydantic.ConfigDict":                          model.On(model.NewMap),

	"re.compile":          model.On(model.NewRegexp).Named("pattern"),
	"re.{search,findall}": model.On(model.Match).Named("pattern string"),
	"re.match":            {Builtin: model.Match, Subject: 1, Anchors: model.AtStart, Params: "pattern string"},
	"re.fullmatch":        {Builtin: model.Match, Subject: 1, Anchors: model.Whole, Params: "pattern string"},
	"re.sub":              {Builtin: model.SubstituteAll, Subject: 3, Params: "pattern repl string"},
	"re.split":            {Builtin: model.Split, Subject: 2, Params: "pattern string"},

	"str os.fspath": model.On(model.ToText),
	"os.path.join pathlib.{Path,PurePath,PosixPath}":        {Builtin: model.PathJoin},
	"os.path.{abspath,realpath}":                            {Builtin: model.PathResolve},
	"os.path.{normpath,expanduser,dirname} textwrap.dedent": model.On(model.SameText),
	"os.path.basename":                                      model.On(model.Substring),
	"shlex.split":                                           model.On(model.ShellSplit).Named("s"),

	"list tuple set frozenset collections.deque": model.On(model.NewList),
	"asyncio.gather": {Builtin: model.ListOf},
	"dict collections.OrderedDict vars dataclasses.asdict types.{SimpleNamespace,MappingProxyType}": model.On(model.NewMap),
	"enumerate": model.On(model.Entries),
	"any":       model.On(model.Some),
	"all":       model.On(model.Every),
	"map":       {Builtin: model.Map, Subject: 2},
	"filter":    {Builtin: model.Filter, Subject: 2},

	assertHelper: model.On(model.Assert), eitherHelper: model.On(model.Either), enterHelper: model.On(model.Enter),
	numberHelper: model.On(model.Parse), replaceSomeHelper: {Builtin: model.Substitute, Subject: 3, Params: "pattern repl string"},
	filterHelper: model.On(model.Filter), flatMapHelper: model.On(model.FlatMap),
	gettersHelper: model.On(model.DefineGetters), inheritHelper: model.On(model.Inherit), mapHelper: model.On(model.Map),
	printfHelper: model.On(model.PrintfTuple), sliceHelper: model.On(model.Slice),
}

var pathProperties = map[string]model.Model{
	"parent":           {Builtin: model.SameText},
	"name stem suffix": {Builtin: model.Substring},
}

var standardMethods = map[string]model.Model{
	"encode decode expanduser geturl as_posix sort result": {Builtin: model.Identity},
	"run_in_executor": {Builtin: model.Invoke, Subject: 2},
	"submit":          model.On(model.Invoke),
	"run_until_complete enter_context enter_async_context": model.On(model.Identity),
	"model_dump dict":                          {Builtin: model.NewMap},
	"copy model_copy":                          {Builtin: model.Copy, Property: "update"},
	"read_text read_bytes":                     {Builtin: model.ReadFile},
	"write_text write_bytes":                   {Builtin: model.WriteFile, Params: "data"},
	"glob rglob iterdir stat":                  {Builtin: model.Opaque},
	"joinpath with_name with_stem with_suffix": {Builtin: model.Append},
	"resolve absolute":                         {Builtin: model.PathResolve},
	"exists is_file is_dir endswith":           {Builtin: model.GivesBool},
	"count":                                    {Builtin: model.GivesNumber},

	"rstrip":                              {Builtin: model.TrimEnd},
	"strip":                               {Builtin: model.Trim},
	"lower casefold":                      {Builtin: model.Lower},
	"upper":                               {Builtin: model.Upper},
	"ljust rjust center":                  {Builtin: model.Pad},
	"strftime":                            model.On(model.Substring),
	"removeprefix":                        {Builtin: model.Substring},
	"title capitalize zfill removesuffix": {Builtin: model.SameText},
	"lstrip":                              {Builtin: model.TrimStart},
	"replace":                             {Builtin: model.ReplaceAll},
	"split rsplit splitlines":             {Builtin: model.Split, Params: "sep"},
	"sub":                                 {Builtin: model.SubstituteAll, Params: "repl string count"},
	"search findall":                      {Builtin: model.Match, Params: "string"},
	"match":                               {Builtin: model.Match, Anchors: model.AtStart, Params: "string"},
	"fullmatch":                           {Builtin: model.Match, Anchors: model.Whole, Params: "string"},
	"format format_map":                   {Builtin: model.FillBraces},
	"join":                                {Builtin: model.JoinBy},
	"startswith":                          {Builtin: model.StartsWith},

	"append add": {Builtin: model.Push},
	"extend":     {Builtin: model.Extend},
	"insert":     {Builtin: model.Insert},
	"pop group":  {Builtin: model.AnyItem},
	"find index": {Builtin: model.IndexOf},

	"keys":       {Builtin: model.Keys},
	"values":     {Builtin: model.Values},
	"items":      {Builtin: model.Entries},
	"get":        {Builtin: model.GetKey},
	"setdefault": {Builtin: model.SetDefault},
	"update":     {Builtin: model.Merge},
}

// databases gives the methods that store values in each, and those that read them.
func databases() map[string]model.Model {
	const executes, fetches = "execute{,many,script}", "fetch{one,many,all}"
	rows := map[string]model.Model{}
	for name, methods := range map[string][2]string{
		"sqlite3": {executes, fetches}, "psycopg": {executes, fetches}, "psycopg2": {executes, fetches},
		"redis":   {"{set,setex,setnx,mset,hset,hmset,lpush,rpush,sadd,xadd,publish}", "{get,mget,hget,hgetall,lpop,rpop,blpop,brpop,lrange,smembers,xread,listen,get_message}"},
		"pymongo": {"{insert,update,replace}_{one,many}", "{find,find_one,aggregate}"},
	} {
		rows[name+".."+methods[0]] = model.Model{Builtin: model.Query, Path: name}
		rows[name+".."+methods[1]] = model.Model{Builtin: model.Fetch, Path: name}
	}
	return rows
}
