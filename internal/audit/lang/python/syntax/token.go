package syntax

type token struct {
	Span
	kind kind
}

type kind uint8

const (
	tEOF kind = iota
	// tError stands where the lexer gave up, so that an earlier error of the parser comes first.
	tError
	tNewline
	tIndent
	tDedent
	tString
	tFStringText
	tFStringEnd

	tRParen
	tRBracket
	tRBrace
	tComma
	tColon
	tSemicolon
	tDot
	tAssign
	tAugAssign
	tWalrus
	tArrow
	tBang
	tCompare
	tPipe
	tCaret
	tAmpersand
	tShift
	tSlash
	tAt
	tModulo // % and //
	tPower

	tAnd
	tAs
	tAssert
	tAsync
	tBreak
	tClass
	tContinue
	tDef
	tDel
	tElif
	tElse
	tExcept
	tFinally
	tFor
	tFrom
	tGlobal
	tIf
	tImport
	tIn
	tIs
	tNonlocal
	tOr
	tPass
	tRaise
	tReturn
	tTry
	tWhile
	tWith
	tYield

	// From here on, a token can begin an expression.
	tName
	tNumber
	tFStringStart
	tLParen
	tLBracket
	tLBrace
	tPlus
	tMinus
	tTilde
	tStar
	tEllipsis
	tAwait
	tLambda
	tNot
	tTrue
	tFalse
	tNone
)

func (k kind) startsExpression() bool { return k >= tName || k == tString }

// keywords are indexed by their first letter, which makes looking a name up cheaper than hashing it.
var keywords = func() (table [128][]keyword) {
	for text, k := range map[string]kind{
		"and": tAnd, "as": tAs, "assert": tAssert, "async": tAsync, "await": tAwait, "break": tBreak, "class": tClass,
		"continue": tContinue, "def": tDef, "del": tDel, "elif": tElif, "else": tElse, "except": tExcept,
		"finally": tFinally, "for": tFor, "from": tFrom, "global": tGlobal, "if": tIf, "import": tImport, "in": tIn,
		"is": tIs, "lambda": tLambda, "nonlocal": tNonlocal, "not": tNot, "or": tOr, "pass": tPass, "raise": tRaise,
		"return": tReturn, "try": tTry, "while": tWhile, "with": tWith, "yield": tYield,
		"True": tTrue, "False": tFalse, "None": tNone,
	} {
		table[text[0]] = append(table[text[0]], keyword{text, k})
	}
	return table
}()

type keyword struct {
	text string
	kind kind
}

func nameKind(name string) kind {
	for _, k := range keywords[name[0]&127] {
		if k.text == name {
			return k.kind
		}
	}
	return tName
}

// operators holds, for each first character, the operators from longest to shortest.
var operators = [128][]keyword{
	'(': {{"(", tLParen}},
	')': {{")", tRParen}},
	'[': {{"[", tLBracket}},
	']': {{"]", tRBracket}},
	'{': {{"{", tLBrace}},
	'}': {{"}", tRBrace}},
	',': {{",", tComma}},
	';': {{";", tSemicolon}},
	'~': {{"~", tTilde}},
	':': {{":=", tWalrus}, {":", tColon}},
	'.': {{"...", tEllipsis}, {".", tDot}},
	'=': {{"==", tCompare}, {"=", tAssign}},
	'!': {{"!=", tCompare}, {"!", tBang}},
	'+': {{"+=", tAugAssign}, {"+", tPlus}},
	'-': {{"-=", tAugAssign}, {"->", tArrow}, {"-", tMinus}},
	'%': {{"%=", tAugAssign}, {"%", tModulo}},
	'@': {{"@=", tAugAssign}, {"@", tAt}},
	'&': {{"&=", tAugAssign}, {"&", tAmpersand}},
	'|': {{"|=", tAugAssign}, {"|", tPipe}},
	'^': {{"^=", tAugAssign}, {"^", tCaret}},
	'*': {{"**=", tAugAssign}, {"**", tPower}, {"*=", tAugAssign}, {"*", tStar}},
	'/': {{"//=", tAugAssign}, {"//", tModulo}, {"/=", tAugAssign}, {"/", tSlash}},
	'<': {{"<<=", tAugAssign}, {"<<", tShift}, {"<=", tCompare}, {"<", tCompare}},
	'>': {{">>=", tAugAssign}, {">>", tShift}, {">=", tCompare}, {">", tCompare}},
}
