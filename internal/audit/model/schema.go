package model

// SchemaRule is what one builder or method of a validation library does.
type SchemaRule struct {
	Op SchemaOp
	// Pattern matches the whole of each string that a SchemaText rule admits, if it is set.
	Pattern string
	// Options name the options that hold a regular expression, which then counts in place of Pattern, or of the argument.
	Options []string
	// Spread is set where a SchemaOneOf or a SchemaUnion takes each choice as an argument of its own.
	Spread bool
	// Property is the method of its context by which the function of a SchemaInspect or a SchemaTransform refuses input,
	// or a property of the result.
	Property string
}

// SchemaOp is a kind of SchemaRule. A name without a rule leaves its schema as it is.
type SchemaOp uint8

// The schema operations. Those that take a schema use the receiver, or else the first argument.
const (
	SchemaAny SchemaOp = iota + 1
	SchemaText
	// SchemaPattern enforces its argument, a regular expression; SchemaPrefix a beginning.
	SchemaPattern
	SchemaPrefix
	SchemaNumber
	SchemaBool
	// SchemaOneOf allows its arguments, or their elements or values.
	SchemaOneOf
	SchemaObject
	// SchemaOpen lets undeclared properties through.
	SchemaOpen
	SchemaExtend
	SchemaPartial
	SchemaList
	// SchemaTuple takes a list of schemas, and maybe one for further items. SchemaRest adds that one.
	SchemaTuple
	SchemaRest
	SchemaRecord
	SchemaUnion
	SchemaOptional
	SchemaDefault
	// SchemaRefine and SchemaTransform take a function; SchemaPipe takes another schema.
	SchemaRefine
	// SchemaInspect's function refuses input through its second argument.
	SchemaInspect
	SchemaTransform
	// SchemaLazy takes a function that gives the schema.
	SchemaLazy
	SchemaPipe
	// SchemaAll enforces each of its arguments in turn.
	SchemaAll
	// SchemaProperty takes a name and schemas, and gives a shape with that one property.
	SchemaProperty
	// SchemaSkip turns off the schemas before it in a SchemaAll. Its function, if it has one, may run them.
	SchemaSkip
	// SchemaTrim takes white space from both ends.
	SchemaTrim
	// SchemaKeys allows the names of an object's properties.
	SchemaKeys
	// SchemaJSON enforces its argument, a JSON Schema.
	SchemaJSON
	// SchemaShape and SchemaOptions are the properties that hold an object's schemas, and an enum's constants.
	SchemaShape
	SchemaOptions
	// SchemaLast is the last of its arguments.
	SchemaLast
	// SchemaParse throws on a mismatch; SchemaTryParse gives {success}, with what passed as its Property.
	SchemaParse
	SchemaTryParse
)
