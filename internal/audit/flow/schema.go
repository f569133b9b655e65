package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// maxSchemaDepth caps the nesting that is enforced; input below it stays unchecked.
const maxSchemaDepth = 48

// schema is a validator of a library such as zod: one operation on top of an inner schema.
type schema struct {
	op    model.SchemaOp
	inner value
	// operand is the operation's argument: constants, a shape, a function or a list of schemas.
	operand value
	limits  limits
}

// shape gives the object whose properties are the schemas of the properties of s.
func (s *schema) shape() value {
	for s.op != model.SchemaObject {
		inner, ok := s.inner.(*schema)
		if !ok {
			return unknown
		}
		s = inner
	}
	return s.operand
}

func (m *machine) schemaProperty(s *schema, name string) value {
	switch {
	case name == "shape":
		return s.shape()
	case name == "options" && s.op == model.SchemaOneOf:
		return m.newList([]value{&many{s.operand}})
	}
	return unknown
}

// buildSchema applies the builder or method that c names. The receiver is nil for a builder.
func (m *machine) buildSchema(receiver value, c *call) value {
	rule, known := m.library.Schemas[c.name]
	if !known {
		if receiver == nil {
			return &schema{op: model.SchemaAny}
		}
		return receiver
	}
	s := &schema{op: rule.Op, inner: receiver, operand: m.arg(c, 0), limits: unlimited}
	switch rule.Op {
	case model.SchemaText:
		if rule.Pattern != "" {
			s.limits = m.pattern("/" + rule.Pattern).matched
		}
	case model.SchemaPattern:
		s.op = model.SchemaText
		if c.text == "named" {
			s.operand = m.option(c.options(), []string{"pattern", "regex"}, notNull)
		}
		if p := m.patternOf(s.operand, ""); p != nil {
			s.limits = p.matched
		}
	case model.SchemaPrefix:
		prefix, _ := stringOf(s.operand)
		s.op, s.limits = model.SchemaText, limits{chars: charset.All, noDash: prefix != "" && prefix[0] != '-'}
	case model.SchemaOneOf:
		if c.text == "each" {
			s.operand = m.newList(c.args)
		}
		s.operand = m.allowedValues(s.operand)
	case model.SchemaObject, model.SchemaOpen:
		if receiver == nil && rule.Op == model.SchemaOpen {
			s.inner = &schema{op: model.SchemaObject, operand: s.operand}
		}
	case model.SchemaExtend:
		return m.extendSchema(receiver, c)
	case model.SchemaUnion:
		switch {
		case receiver != nil:
			s.inner, s.operand = nil, m.newList([]value{receiver, s.operand})
		case c.text == "each":
			s.operand = m.newList(c.args)
		case !some(s.operand, isList):
			s.operand = m.arg(c, 1)
		}
	case model.SchemaRecord, model.SchemaAll:
		s.operand = m.newList(c.args)
	case model.SchemaProperty:
		shape := m.newObject(recordObject)
		m.set(shape, s.operand, &schema{op: model.SchemaAll, operand: m.newList(dropFirst(c.args))})
		return shape
	case model.SchemaList, model.SchemaOptional, model.SchemaPartial:
		if receiver == nil {
			s.inner = s.operand
		}
	case model.SchemaLast:
		return m.arg(c, -1)
	case model.SchemaParse:
		return m.enforce(receiver, s.operand)
	case model.SchemaTryParse:
		return m.branch(undecided,
			func() value { return m.parseResult(ir.True, "data", m.enforce(receiver, s.operand)) },
			func() value { return m.parseResult(ir.False, "error", unknown) })
	default:
	}
	return s
}

func (m *machine) parseResult(success value, key string, v value) value {
	result := m.newObject(recordObject)
	m.setField(result, "success", success, true)
	m.setField(result, key, orUnknown(v), true)
	return result
}

// allowedValues gives the constants of an enum: a list's elements, an object's values, or v itself.
func (m *machine) allowedValues(v value) value {
	allowed := mapAlts(v, func(v value) value {
		if _, ok := v.(*object); ok {
			return anyElement(m.entriesOf(v, func(_, v value) value { return v }))
		}
		return v
	})
	if allowed == nil || dynamic(allowed) {
		return anyConst
	}
	return allowed
}

func (m *machine) extendSchema(receiver value, c *call) value {
	shape := m.newObject(recordObject)
	eachElement(append([]value{receiver}, c.args...), func(v value) {
		if s, ok := v.(*schema); ok {
			v = s.shape()
		}
		m.spread(shape, v)
	})
	extended := &schema{op: model.SchemaObject, operand: shape}
	if s, ok := receiver.(*schema); ok && s.op == model.SchemaOpen {
		return &schema{op: model.SchemaOpen, inner: extended}
	}
	return extended
}

// schemaAmong finds the schema in a registration's options: under one of keys, or the options themselves as a shape.
func (m *machine) schemaAmong(options value, keys []string) value {
	for _, key := range keys {
		if s := asSchema(m.getPath(options, key)); s != nil {
			return s
		}
	}
	return asSchema(options)
}

func asSchema(v value) value {
	if s, ok := first[*schema](v); ok {
		return s
	}
	if shape, ok := first[*object](v); ok {
		for _, f := range shape.fields {
			if _, ok := first[*schema](described(f.cell.value)); ok {
				return &schema{op: model.SchemaObject, operand: shape}
			}
		}
	}
	return nil
}

// described gives the schema in a shape's {type, description}, or else v.
func described(v value) value {
	if o, ok := v.(*object); ok && isSchema(o.ownValue("type")) {
		return o.ownValue("type")
	}
	return v
}

// enforce gives what is left of v once it has passed a schema, and notes what that says of the input.
// Anything that isn't understood as a schema lets v through.
func (m *machine) enforce(validator, v value) value {
	if u, ok := validator.(*union); ok {
		return m.fork(alts(keep(u, notNull)), func(s value) value { return m.enforce(s, v) })
	}
	if class, ok := validator.(*function); ok && class.class != nil {
		return m.enforceClass(class, v)
	}
	if name, ok := validator.(*external); ok && m.library.Injected != nil {
		validator = m.namedType(name)
	}
	s, ok := validator.(*schema)
	if !ok || m.nesting > maxSchemaDepth || m.dead || m.exhausted() {
		return v
	}
	m.nesting++
	defer func() { m.nesting-- }()
	m.steps += 2
	switch s.op {
	case model.SchemaText:
		v = m.enforce(s.inner, v)
		if h, ok := v.(*hole); ok {
			h.source.text = true
		}
		m.assume(limit(v, s.limits))
		return m.refresh(v)
	case model.SchemaNumber:
		return m.restrict(v, anyNumber)
	case model.SchemaBool:
		return m.restrict(v, anyBool)
	case model.SchemaOneOf:
		return m.restrict(v, s.operand)
	case model.SchemaObject:
		return m.enforceShape(s.operand, v)
	case model.SchemaOpen, model.SchemaPartial:
		return m.loosen(s.op, m.enforce(s.inner, v), v)
	case model.SchemaList:
		return m.newList(mapElements(m.itemsOf(v), func(item value) value { return orUnknown(m.enforce(s.inner, item)) }))
	case model.SchemaRecord:
		return m.enforceRecord(m.itemsOf(s.operand), v)
	case model.SchemaUnion:
		options := anyElement(m.itemsOf(s.operand))
		return join(m.enforce(options, v), keep(options, isNull))
	case model.SchemaAll:
		eachElement(m.itemsOf(s.operand), func(next value) { v = m.enforce(next, v) })
		return v
	case model.SchemaOptional:
		return join(m.enforce(s.inner, v), ir.Undefined)
	case model.SchemaDefault:
		fallback := s.operand
		if isCode(fallback) {
			fallback = unknown
		}
		return join(keep(m.enforce(s.inner, v), notNull), fallback)
	case model.SchemaRefine:
		v = m.enforce(s.inner, v)
		m.assume(m.truth(m.callback(s.operand, v)).pass)
		return m.refresh(v)
	case model.SchemaTransform:
		return m.callback(s.operand, orUnknown(m.enforce(s.inner, v)), m.issueCollector())
	case model.SchemaInspect:
		v = orUnknown(m.enforce(s.inner, v))
		m.callback(s.operand, v, m.issueCollector())
		return m.refresh(v)
	case model.SchemaLazy:
		m.nesting += maxSchemaDepth / maxPathDepth
		defer func() { m.nesting -= maxSchemaDepth / maxPathDepth }()
		return m.enforce(m.callback(s.operand), v)
	case model.SchemaTuple:
		var items []value
		eachElement(m.itemsOf(s.operand), func(item value) { items = append(items, orUnknown(m.enforce(item, m.index(v, ir.Int(len(items)))))) })
		return m.newList(items)
	case model.SchemaPipe:
		return m.enforce(s.operand, m.enforce(s.inner, v))
	default:
		return v
	}
}

// issueCollector gives the context in which a validator's function notes that input is bad.
func (m *machine) issueCollector() value {
	collector := m.newObject(recordObject)
	collector.escaped = true
	m.setField(collector, "addIssue", &native{func(*call) value {
		m.dead = true
		return nil
	}}, true)
	return collector
}

// restrict gives v as one of allowed.
func (m *machine) restrict(v, allowed value) value {
	if c, ok := v.(*ir.Const); ok && notNull(c) {
		return v
	}
	m.assume(limit(v, limits{only: allowed}))
	return allowed
}

func (m *machine) enforceShape(shape, v value) value {
	fields, ok := first[*object](shape)
	// A shape may hold itself.
	if _, isEnvelope := v.(*envelope); !ok || isEnvelope || fields.enforcing || !tainted(v) && m.nesting > maxSchemaDepth/maxPathDepth {
		return v
	}
	fields.enforcing = true
	m.nesting += maxSchemaDepth / 2 / maxPathDepth
	defer func() { fields.enforcing, m.nesting = false, m.nesting-maxSchemaDepth/2/maxPathDepth }()
	result := m.newObject(recordObject)
	m.eachEntry(fields, func(key, validator value, certain bool) {
		if name, ok := stringOf(key); ok && certain {
			m.setField(result, name, orUnknown(m.enforce(described(validator), m.get(v, name))), true)
		} else {
			result.inherit(v)
		}
	})
	return result
}

// loosen lets the undeclared properties of original through, or makes each property optional.
func (m *machine) loosen(op model.SchemaOp, checked, original value) value {
	o, ok := checked.(*object)
	switch {
	case !ok || o == original:
	case op == model.SchemaOpen:
		o.inherit(original)
	default:
		for _, f := range o.fields {
			m.setField(o, f.name, ir.Undefined, false)
		}
	}
	return checked
}

// enforceRecord checks each value against the last of schemas, and each key against the one before.
func (m *machine) enforceRecord(schemas []value, v value) value {
	h, ok := v.(*hole)
	if !ok || len(schemas) == 0 {
		return v
	}
	if !slices.ContainsFunc(schemas, m.narrows) {
		values, ok := schemas[len(schemas)-1].(*schema)
		h.source.textValues = ok && values.op == model.SchemaText
		return v
	}
	key := m.child(h, keysKey)
	if len(schemas) > 1 {
		key = m.enforce(schemas[0], key)
	}
	result := m.newObject(recordObject)
	m.setLoose(result, orUnknown(key), orUnknown(m.enforce(schemas[len(schemas)-1], m.child(h, anyKey))))
	return result
}

// narrows reports whether a schema may do more than check that input is a string.
func (m *machine) narrows(validator value) bool {
	if e, ok := validator.(*external); ok {
		validator = m.namedType(e)
	}
	s, ok := validator.(*schema)
	if !ok {
		return isCode(validator)
	}
	return s.op != model.SchemaAny && (s.op != model.SchemaText || s.limits != unlimited || s.inner != nil)
}
