package syntax

// The nodes have the names, fields and positions of CPython's ast module, but for what their
// comments say. Async variants are a flag, there is no load or store context, and a part
// that the source leaves out is nil or empty.

// Span is a stretch of the source in bytes, from Pos up to but not including End.
type Span struct{ Pos, End int32 }

// Range returns the span of the node that embeds s.
func (s Span) Range() Span { return s }

// Node is a statement, an expression or a pattern.
type Node interface{ Range() Span }

// Stmt is a statement.
type Stmt interface {
	Node
	isStmt()
}

// Expr is an expression. Parentheses leave no node.
type Expr interface {
	Node
	isExpr()
}

// Pattern is the pattern of a case clause, or a part of one.
type Pattern interface {
	Node
	isPattern()
}

type (
	stmt    struct{ Span }
	expr    struct{ Span }
	pattern struct{ Span }
)

func (stmt) isStmt()       {}
func (expr) isExpr()       {}
func (pattern) isPattern() {}

// File is a parsed module.
type File struct {
	Body []Stmt
	// Comments run from their # to the end of the line, in source order.
	Comments []Span
}

// Op is an operator as it is written, such as "+", "and" or "not in".
type Op string

type (
	// FunctionDef is a def. Its span starts after the decorators.
	FunctionDef struct {
		stmt
		Name       string
		Async      bool
		Decorators []Expr
		TypeParams []TypeParam
		Params     []Param
		Returns    Expr
		Body       []Stmt
	}
	// ClassDef is a class. Its span starts after the decorators.
	ClassDef struct {
		stmt
		Name       string
		Decorators []Expr
		TypeParams []TypeParam
		Bases      []Expr
		Keywords   []Keyword
		Body       []Stmt
	}
	// Return is return Value.
	Return struct {
		stmt
		Value Expr
	}
	// Delete is del Targets.
	Delete struct {
		stmt
		Targets []Expr
	}
	// Assign is Targets[0] = Targets[1] = Value.
	Assign struct {
		stmt
		Targets []Expr
		Value   Expr
	}
	// AugAssign is Target += Value, where Op is "+".
	AugAssign struct {
		stmt
		Target Expr
		Op     Op
		Value  Expr
	}
	// AnnAssign is Target: Annotation = Value.
	AnnAssign struct {
		stmt
		Target, Annotation, Value Expr
	}
	// TypeAlias is type Name[TypeParams] = Value.
	TypeAlias struct {
		stmt
		Name       *Name
		TypeParams []TypeParam
		Value      Expr
	}
	// For is for Target in Iter.
	For struct {
		stmt
		Async        bool
		Target, Iter Expr
		Body, Else   []Stmt
	}
	// While is while Test.
	While struct {
		stmt
		Test       Expr
		Body, Else []Stmt
	}
	// If is if Test. An elif is an If that stands alone in Else.
	If struct {
		stmt
		Test       Expr
		Body, Else []Stmt
	}
	// With is with Items.
	With struct {
		stmt
		Async bool
		Items []WithItem
		Body  []Stmt
	}
	// Match is match Subject.
	Match struct {
		stmt
		Subject Expr
		Cases   []Case
	}
	// Raise is raise Exc from Cause.
	Raise struct {
		stmt
		Exc, Cause Expr
	}
	// Try is a try statement. Star is true where its handlers are except*.
	Try struct {
		stmt
		Star          bool
		Body          []Stmt
		Handlers      []Handler
		Else, Finally []Stmt
	}
	// Assert is assert Test, Msg.
	Assert struct {
		stmt
		Test, Msg Expr
	}
	// Import is import Names.
	Import struct {
		stmt
		Names []Alias
	}
	// ImportFrom is from Module import Names, with Level dots before Module.
	ImportFrom struct {
		stmt
		Level  int
		Module string
		Names  []Alias
	}
	// Global is global Names.
	Global struct {
		stmt
		Names []string
	}
	// Nonlocal is nonlocal Names.
	Nonlocal struct {
		stmt
		Names []string
	}
	// ExprStmt is an expression that stands as a statement.
	ExprStmt struct {
		stmt
		Value Expr
	}
	// Pass is pass.
	Pass struct{ stmt }
	// Break is break.
	Break struct{ stmt }
	// Continue is continue.
	Continue struct{ stmt }
)

type (
	// Name is an identifier as it is written. Python compares identifiers after NFKC
	// normalisation, which is left to the caller, as for every other name in the tree.
	Name struct {
		expr
		ID string
	}
	// Constant is a literal. Adjacent strings are joined.
	Constant struct {
		expr
		Kind ConstantKind
		// Value is the decoded text of a Str or Bytes, and the source text of the other kinds.
		// A \N{NAME} escape or a lone surrogate becomes U+FFFD.
		Value string
	}
	// JoinedStr is an f-string, or with Template a t-string, with the strings next to it.
	// Values holds *Constant and *FormattedValue. f"{x=}" is given as f"x={x!r}".
	JoinedStr struct {
		expr
		Template bool
		Values   []Expr
	}
	// FormattedValue is {Value!Conversion:Spec}. Conversion is 0, 's', 'r' or 'a'.
	FormattedValue struct {
		expr
		Value      Expr
		Conversion byte
		Spec       *JoinedStr
	}
	// Attribute is Value.Attr.
	Attribute struct {
		expr
		Value Expr
		Attr  string
	}
	// Subscript is Value[Index].
	Subscript struct {
		expr
		Value, Index Expr
	}
	// Slice is Lower:Upper:Step, inside a Subscript.
	Slice struct {
		expr
		Lower, Upper, Step Expr
	}
	// Call is Func(Args, Keywords). Args may hold *Starred.
	Call struct {
		expr
		Func     Expr
		Args     []Expr
		Keywords []Keyword
	}
	// Starred is *Value.
	Starred struct {
		expr
		Value Expr
	}
	// BoolOp is two or more Values joined by "and" or by "or".
	BoolOp struct {
		expr
		Op     Op
		Values []Expr
	}
	// BinOp is Left Op Right.
	BinOp struct {
		expr
		Op          Op
		Left, Right Expr
	}
	// UnaryOp is "not", "-", "+" or "~" before Operand.
	UnaryOp struct {
		expr
		Op      Op
		Operand Expr
	}
	// Compare is Left Ops[0] Comparators[0] Ops[1] Comparators[1] and so on.
	Compare struct {
		expr
		Left        Expr
		Ops         []Op
		Comparators []Expr
	}
	// NamedExpr is Target := Value.
	NamedExpr struct {
		expr
		Target *Name
		Value  Expr
	}
	// IfExp is Body if Test else Else.
	IfExp struct {
		expr
		Test, Body, Else Expr
	}
	// Lambda is lambda Params: Body.
	Lambda struct {
		expr
		Params []Param
		Body   Expr
	}
	// List is [Elts].
	List struct {
		expr
		Elts []Expr
	}
	// Tuple is Elts, with or without parentheses.
	Tuple struct {
		expr
		Elts []Expr
	}
	// Set is {Elts}.
	Set struct {
		expr
		Elts []Expr
	}
	// Dict is {Keys[0]: Values[0], ...}. The key of **value is nil.
	Dict struct {
		expr
		Keys, Values []Expr
	}
	// Comp is a comprehension or a generator expression. Only a DictComp has a Key.
	Comp struct {
		expr
		Kind       CompKind
		Key, Elt   Expr
		Generators []Generator
	}
	// Await is await Value.
	Await struct {
		expr
		Value Expr
	}
	// Yield is yield Value, or with From, yield from Value.
	Yield struct {
		expr
		From  bool
		Value Expr
	}
)

type (
	// MatchValue is a literal, None, True and False included, or a dotted name.
	MatchValue struct {
		pattern
		Value Expr
	}
	// MatchSequence is [Patterns] or (Patterns).
	MatchSequence struct {
		pattern
		Patterns []Pattern
	}
	// MatchStar is *Name. Name is empty for *_.
	MatchStar struct {
		pattern
		Name string
	}
	// MatchMapping is {Keys[0]: Patterns[0], ..., **Rest}.
	MatchMapping struct {
		pattern
		Keys     []Expr
		Patterns []Pattern
		Rest     string
	}
	// MatchClass is Class(Patterns, KwdAttrs[0]=KwdPatterns[0], ...).
	MatchClass struct {
		pattern
		Class       Expr
		Patterns    []Pattern
		KwdAttrs    []string
		KwdPatterns []Pattern
	}
	// MatchAs is Pattern as Name; a capture if it has no Pattern; and _ if it has neither.
	MatchAs struct {
		pattern
		Pattern Pattern
		Name    string
	}
	// MatchOr is Patterns joined by |.
	MatchOr struct {
		pattern
		Patterns []Pattern
	}
)

type (
	// Param is a parameter of a def or a lambda. Its span is that of its name.
	Param struct {
		Span
		Kind                ParamKind
		Name                string
		Annotation, Default Expr
	}
	// TypeParam is T: Bound = Default, or with one or two Stars, *Ts or **P.
	TypeParam struct {
		Name           string
		Stars          int
		Bound, Default Expr
	}
	// Keyword is the argument Name=Value, or with no Name, **Value.
	Keyword struct {
		Span
		Name  string
		Value Expr
	}
	// Alias is Name as AsName in an import. Name may be dotted, or "*".
	Alias struct {
		Span
		Name, AsName string
	}
	// WithItem is Context as Target.
	WithItem struct{ Context, Target Expr }
	// Handler is except Type as Name. Several types are a Tuple.
	Handler struct {
		Span
		Type Expr
		Name string
		Body []Stmt
	}
	// Case is case Pattern if Guard.
	Case struct {
		Pattern Pattern
		Guard   Expr
		Body    []Stmt
	}
	// Generator is for Target in Iter if Ifs[0] if Ifs[1].
	Generator struct {
		Async        bool
		Target, Iter Expr
		Ifs          []Expr
	}
)

// ConstantKind is the type of a Constant.
type ConstantKind uint8

// The kinds of Constant.
const (
	Str ConstantKind = iota
	Bytes
	Number
	True
	False
	None
	Ellipsis
)

// CompKind is what a Comp builds.
type CompKind uint8

// The kinds of Comp.
const (
	GeneratorExp CompKind = iota
	ListComp
	SetComp
	DictComp
)

// ParamKind is how a Param takes its argument.
type ParamKind uint8

// The kinds of Param, in the order in which they can stand.
const (
	PositionalOnly ParamKind = iota
	PositionalOrKeyword
	VarPositional // *args
	KeywordOnly
	VarKeyword // **kwargs
)
