package python

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

// class is a class whose body is being lowered.
type class struct {
	node    *ir.Class
	self    *binding
	getters map[string]bool
	// validators holds, for a member's name, the methods that pydantic runs on it.
	validators map[string][]string
	// modelValidators run on the whole instance.
	modelValidators []string
	bases           []syntax.Expr
	// replacing holds the validators that run in place of the type's check.
	replacing map[string]bool
}

// within lowers the inside of a function.
func (l *lowerer) within(code *ir.Func, names *namespace, body func() ir.Node) *ir.Func {
	code.Module, code.Scope = l.module, &ir.Scope{}
	names.parent, names.code, names.bindings = l.names, code, map[string]*binding{}
	l.names = names
	code.Body = body()
	l.names = names.parent
	return code
}

func (l *lowerer) function(code *ir.Func, params []syntax.Param, body func() ir.Node) ir.Node {
	// Types and defaults belong to the scope around the function.
	outside := make([]ir.Param, len(params))
	var defaults []ir.Node
	for i, p := range params {
		outside[i] = ir.Param{Type: l.annotation(p.Annotation), Default: l.expression(p.Default), KeywordOnly: p.Kind == syntax.KeywordOnly}
		if held := l.holdsDefault(outside[i].Default); held != nil {
			defaults, outside[i].Default = append(defaults, &ir.Assign{Var: held, Value: outside[i].Default}), held
		}
	}
	owner := l.names.class
	l.within(code, &namespace{}, func() ir.Node {
		var prologue []ir.Node
		for i, p := range params {
			b := l.declare(p.Name)
			if repositoryType.MatchString(l.libraryPath(p.Annotation)) {
				// Wherever it came from, its methods are sinks.
				prologue = append(prologue, &ir.Assign{Var: b.variable, Value: &ir.Global{Path: "git.Repo()"}})
			}
			if i == 0 && owner != nil {
				l.names.self, l.names.owner = b, owner.self
			}
			switch outside[i].Var = b.variable; p.Kind {
			case syntax.VarPositional:
				code.Rest = b.variable
			case syntax.VarKeyword:
				code.Keywords = b.variable
			default:
				code.Params = append(code.Params, outside[i])
			}
		}
		return ir.Sequence(append(prologue, body())...)
	})
	return ir.Sequence(append(defaults, code)...)
}

// holdsDefault gives a variable for a default that wouldn't be the same if it were evaluated at each call, or nil.
func (l *lowerer) holdsDefault(value ir.Node) *ir.Var {
	scope := l.names.code.Scope
	if loops := l.names.loops; len(loops) > 0 {
		scope = loops[len(loops)-1].scope
	}
	switch value.(type) {
	case *ir.List, *ir.Object, *ir.Var, *ir.Concat:
	case *ir.Get:
		if scope == l.names.code.Scope && l.names.code.Name == "" {
			return nil
		}
	default:
		return nil
	}
	held := scope.Declare("")
	held.Captured = true
	return held
}

var repositoryType = regexp.MustCompile(`^git(\.repo(\.base)?)?\.Repo$`)

func (l *lowerer) functionDef(s *syntax.FunctionDef) ir.Node {
	name := identifier(s.Name)
	private := strings.HasPrefix(name, "_") || l.names.parent != nil
	code := &ir.Func{Name: name, Pos: ir.Pos(s.Pos), Local: private && l.names.class == nil, Exported: !private}
	value := l.function(code, s.Params, func() ir.Node {
		l.declareBody(s.Body)
		if kept := l.keepsArguments(s); kept != nil {
			return ir.Sequence(kept, ir.FunctionBody(l.statements(s.Body)))
		}
		return ir.FunctionBody(l.statements(s.Body))
	})
	if l.names.class != nil {
		code.Presumed = cmp.Or(l.subclassHandler(l.names.class.bases, name), code.Presumed)
	}
	if name == "__new__" {
		code.Binding = ir.StaticMethod
	}
	var decorators []syntax.Expr
	for _, decorator := range s.Decorators {
		if l.names.class == nil || !l.names.class.absorb(decorator, code) {
			decorators = append(decorators, decorator)
		}
	}
	if len(decorators) == 0 {
		return l.assignName(name, value)
	}
	outermost := decorators[0]
	if call, ok := outermost.(*syntax.Call); ok {
		outermost = call.Func
	}
	owner, role, _ := strings.Cut(dottedName(outermost, 1), ".")
	switch b := l.lookUp(owner); {
	case role == "setter" && l.names.class != nil:
		return &ir.Assign{Var: l.declare(ir.SetterOf(owner)).variable, Value: l.decorate(value, decorators[1:])}
	case len(s.Params) == 0 && (l.libraryPath(outermost) == "functools.cache" || l.libraryPath(outermost) == "functools.lru_cache"):
		return l.assignName(name, l.cached(l.decorate(value, decorators[1:]), code))
	case role == "deleter":
		return value
	case strings.HasPrefix(lastName(outermost), "singledispatch"):
		assign := l.assignName(name, l.decorate(value, decorators[1:]))
		l.lookUp(name).dispatches = true
		return assign
	case role == "register" && b != nil && b.dispatches:
		return ir.Sequence(l.assignName(name, l.decorate(value, decorators[1:])), ir.Maybe(l.assignName(owner, l.name(name))))
	}
	return l.assignName(name, l.decorate(value, decorators))
}

func (l *lowerer) decorate(value ir.Node, decorators []syntax.Expr) ir.Node {
	if len(decorators) == 0 {
		return value
	}
	result := l.temporary()
	nodes := []ir.Node{&ir.Assign{Var: result, Value: value}}
	for _, decorator := range slices.Backward(decorators) {
		call := &ir.Call{Callee: l.expression(decorator), Args: []ir.Node{result}, Pos: ir.Pos(decorator.Range().Pos)}
		if route, ok := call.Callee.(*ir.Call); ok && len(route.Args) > 0 && ir.IsString(route.Args[0], "") {
			// The root of a router.
			route.Args[0] = ir.Str("/")
		}
		nodes = append(nodes, &ir.Assign{Var: result, Value: call})
	}
	return ir.Sequence(nodes...)
}

// absorb notes a decorator that says what kind of method code is, and reports whether it was one.
func (c *class) absorb(decorator syntax.Expr, code *ir.Func) bool {
	call, _ := decorator.(*syntax.Call)
	if call != nil {
		decorator = call.Func
	}
	switch lastName(decorator) {
	case "staticmethod":
		code.Binding = ir.StaticMethod
	case "classmethod":
		code.Binding = ir.ClassMethod
	case "property", "cached_property":
		c.getters[code.Name] = true
	case "field_validator", "validator":
		code.Binding = ir.ClassMethod
		c.replacing[code.Name] = call != nil && (isText(argument(call, -1, "mode"), "plain") || isText(argument(call, -1, "mode"), "wrap"))
		for i := 0; call != nil && i < len(call.Args); i++ {
			if member, ok := call.Args[i].(*syntax.Constant); ok {
				c.validators[member.Value] = append(c.validators[member.Value], code.Name)
			}
		}
	case "model_validator":
		if call != nil && isText(argument(call, -1, "mode"), "after") {
			c.modelValidators = append(c.modelValidators, code.Name)
		}
	default:
		return false
	}
	return true
}

func (l *lowerer) classDef(s *syntax.ClassDef) ir.Node {
	self := &binding{variable: l.temporary(), owner: l.names.code}
	c := &class{&ir.Class{Name: identifier(s.Name)}, self, map[string]bool{}, map[string][]string{}, nil, s.Bases, map[string]bool{}}
	c.self.variable.Captured = true
	var nodes []ir.Node
	for _, base := range s.Bases {
		if generic, ok := base.(*syntax.Subscript); ok {
			base = generic.Value
		}
		c.node.Bases = append(c.node.Bases, l.expression(base))
	}
	for _, keyword := range s.Keywords {
		if keyword.Name == "extra" {
			config := &ir.Object{Fields: []ir.Field{{Key: ir.Str("extra"), Value: l.expression(keyword.Value)}}}
			c.node.Methods = append(c.node.Methods, ir.Field{Key: ir.Str("model_config"), Value: config})
			continue
		}
		nodes = append(nodes, l.expression(keyword.Value))
	}
	outer := l.names
	l.names = &namespace{parent: outer, code: outer.code, class: c, bindings: map[string]*binding{}}
	nodes = append(nodes, l.classBody(s.Body)...)
	for _, name := range l.names.order {
		c.node.Methods = append(c.node.Methods, ir.Field{Key: ir.Str(name), Value: l.names.bindings[name].variable, Getter: c.getters[name]})
	}
	l.names = outer
	if len(s.Bases) == 1 && lastName(s.Bases[0]) == "NamedTuple" {
		l.makeTuple(c.node, ir.Pos(s.Pos))
	}
	if slices.ContainsFunc(s.Bases, l.isThread) && !slices.ContainsFunc(c.node.Methods, func(f ir.Field) bool { return ir.IsString(f.Key, "start") }) {
		c.node.Methods = append(c.node.Methods, ir.Field{Key: ir.Str("start"), Value: l.lambda(ir.Pos(s.Pos), func(self *ir.Var) ir.Node {
			return &ir.Call{Callee: &ir.Get{Object: self, Key: ir.Str("run")}, Pos: ir.Pos(s.Pos), Background: true}
		})})
	}
	if c.modelValidators != nil {
		c.node.Methods = append(c.node.Methods, ir.Field{Key: ir.Str(validateModel), Value: l.callEach(c.modelValidators, ir.Pos(s.Pos))})
	}
	for i := range c.node.Members {
		member := &c.node.Members[i]
		for _, method := range slices.Concat(c.validators[member.Name], c.validators["*"]) {
			kind := "pydantic.AfterValidator"
			if c.replacing[method] {
				kind = "pydantic.WrapValidator"
			}
			check := ir.Intrinsic(kind, &ir.Get{Object: c.self.variable, Key: ir.Str(method)})
			member.Type = ir.Intrinsic("typing.Annotated", member.Type, check)
		}
	}
	made := &ir.Assign{Var: c.self.variable, Value: c.node}
	// Its methods lie within the assignment, so that whoever names the class is seen to lead to them.
	return l.assignName(s.Name, ir.Sequence(append(nodes, l.decorate(made, s.Decorators))...))
}

// callEach gives a method that calls the named ones.
func (l *lowerer) callEach(methods []string, pos ir.Pos) ir.Node {
	return l.lambda(pos, func(self *ir.Var) ir.Node {
		var calls []ir.Node
		for _, name := range methods {
			calls = append(calls, produce(&ir.Get{Object: self, Key: ir.Str(name)}, pos))
		}
		return ir.Sequence(calls...)
	})
}

// classBody declares each name only once its statement has run: until then, the one outside shows.
func (l *lowerer) classBody(body []syntax.Stmt) (nodes []ir.Node) {
	for _, statement := range body {
		if assign, ok := statement.(*syntax.Assign); ok {
			value := l.expression(assign.Value)
			l.declareBody([]syntax.Stmt{statement})
			if call, ok := value.(*ir.Call); ok && ir.Format(call.Callee) == "property" && len(call.Args) > 0 {
				name := lastName(assign.Targets[0])
				if value, l.names.class.getters[name] = call.Args[0], true; len(call.Args) > 1 {
					nodes = append(nodes, &ir.Assign{Var: l.declare(ir.SetterOf(name)).variable, Value: call.Args[1]})
				}
			}
			for _, target := range assign.Targets {
				value = l.assign(target, value)
			}
			nodes = append(nodes, value)
			continue
		}
		l.declareBody([]syntax.Stmt{statement})
		nodes = append(nodes, l.statement(statement))
	}
	return nodes
}

func (l *lowerer) annotated(s *syntax.AnnAssign) ir.Node {
	var node ir.Node
	if s.Value != nil {
		node = l.assign(s.Target, l.expression(s.Value))
	}
	if name, ok := s.Target.(*syntax.Name); ok && l.names.class != nil {
		member := ir.Member{Name: identifier(name.ID), Type: l.annotation(s.Annotation)}
		if s.Value != nil {
			member.Default = l.name(name.ID)
		}
		l.names.class.node.Members = append(l.names.class.node.Members, member)
	}
	return node
}
