package python

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

// Each pattern here is a claim, which the tests hold against the library itself.

const (
	ipv4 = `\d[\d./]*`
	// An IPv6 address may end in a zone, which may hold anything.
	anyAddress = `(?s)[^\s-].*`
)

var validators = map[string]model.Model{
	"os.path.isabs": model.Tests(`(?s)[^\s-].*`),
	"ipaddress.{IPv4Address,IPv4Network,IPv4Interface}":                                    model.Parses(ipv4).Named("address"),
	"ipaddress.{ip_address,ip_network,ip_interface,IPv6Address,IPv6Network,IPv6Interface}": model.Parses(anyAddress).Named("address"),
	"socket.inet_pton":    {Builtin: model.Parse, Subject: 2, Pattern: `[\w:.]+`},
	"uuid.UUID":           {Builtin: model.Parse, Subject: 1, Params: "hex", Pattern: `[\w{}:+-]+\n?`, Result: `\w[\w-]*`},
	"jsonschema.validate": {Builtin: model.AssertJSON, Subject: 2, Params: "instance schema"},

	"pydantic.{Field,constr,StringConstraints} fastapi.{Query,Path,Body,Form,Header,Cookie}":             {Builtin: model.BuildSchema},
	"pydantic.{TypeAdapter,AfterValidator,PlainValidator,WrapValidator,SkipValidation} typing.Annotated": {Builtin: model.BuildSchema},
	"pydantic.{conint,confloat,condecimal,conlist,conset}":                                               {Builtin: model.BuildSchema},
}

var validatorMethods = map[string]model.Model{
	"model_validate parse_obj model_validate_json": {Builtin: model.Validate},
	"is_absolute":                  {Builtin: model.Check, Pattern: `(?s)[^\s-].*`},
	"isdigit isnumeric isdecimal":  {Builtin: model.Check},
	"isalnum isalpha isidentifier": {Builtin: model.Check, Pattern: `\w+`},
	"hexdigest hex":                {Builtin: model.Recode, Result: `[0-9a-f]*`},
}

var encoders = map[string]model.Model{
	"urllib.parse.{quote,quote_from_bytes}": {Builtin: model.Recode, Subject: 1, Params: "string safe", Result: `[\w.~/%-]*`, Keeps: 1, KeepsStart: true},
	"urllib.parse.quote_plus":               {Builtin: model.Recode, Subject: 1, Params: "string safe", Result: `[\w.~%+-]*`, Keeps: 1, KeepsStart: true},
	"urllib.parse.urlencode":                {Builtin: model.Recode, Subject: 1, Params: "query doseq safe", Result: `[\w.~%+=&-]*`, Keeps: 2},
	"base64.b64encode":                      {Builtin: model.Recode, Subject: 1, Params: "s altchars", Result: `[A-Za-z0-9+/=]*`, Keeps: 1},
	"base64.{standard_b64encode,b32encode,b16encode} binascii.hexlify": model.Encodes(`[A-Za-z0-9+/=]*`),
	"base64.urlsafe_b64encode werkzeug.utils.secure_filename":          model.Encodes(`[\w.=-]*`),

	"base64.{b64decode,standard_b64decode,urlsafe_b64decode,b32decode,b16decode,a85decode,b85decode,decodebytes}":   model.On(model.Unescape).Named("s"),
	"urllib.parse.{unquote,unquote_plus,unquote_to_bytes,parse_qs,parse_qsl}":                                       model.On(model.Unescape).Named("string"),
	"binascii.{unhexlify,a2b_hex,a2b_base64} {bytes,bytearray}.fromhex codecs.{decode,escape_decode} html.unescape": model.On(model.Unescape),
	"{zlib,gzip,bz2,lzma}.decompress": model.On(model.Unescape),
	"unicodedata.normalize":           {Builtin: model.SameText, Subject: 2},

	"shlex.{quote,join}": model.On(model.ShellQuote).Named("s"),
}

var patternKeys = []string{"pattern", "regex"}

// types holds the annotations that pydantic enforces, for FastMCP and FastAPI among others.
var types = map[string]model.SchemaRule{
	"str StrictStr": {Op: model.SchemaText},
	"int float Decimal Strict{Int,Float} {Positive,Negative,NonNegative,NonPositive}{Int,Float} FiniteFloat conint confloat condecimal": {Op: model.SchemaNumber},
	"bool StrictBool": {Op: model.SchemaBool},
	"UUID UUID{1,3,4,5,6,7,8} date PastDate FutureDate time":            model.Format(`\w[\w:.+-]*`),
	"datetime {Aware,Naive,Past,Future}Datetime":                        model.Format(`\w[\w:.+ -]*`),
	"IPv4Address IPv4Network IPv4Interface":                             model.Format(ipv4),
	"IPvAny{Address,Network,Interface} IPv6{Address,Network,Interface}": model.Format(anyAddress),
	"HttpUrl AnyUrl AnyHttpUrl":                                         model.Format(`(?s)[A-Za-z].*`),
	"Field constr StringConstraints Query Path Body Form Header Cookie": {Op: model.SchemaPattern, Options: patternKeys},
	"Literal": {Op: model.SchemaOneOf, Spread: true},
	"list List set Set frozenset FrozenSet tuple Tuple Sequence conlist conset": {Op: model.SchemaList},
	"dict Dict Mapping":                           {Op: model.SchemaRecord},
	"Optional NotRequired":                        {Op: model.SchemaOptional},
	"Union":                                       {Op: model.SchemaUnion, Spread: true},
	"validate_python validate_json":               {Op: model.SchemaParse},
	"Annotated TypeAdapter Required Final":        {Op: model.SchemaAll},
	"AfterValidator":                              {Op: model.SchemaTransform},
	"SkipValidation PlainValidator WrapValidator": {Op: model.SchemaSkip},
}
