"""Describe Python files as CPython parses them, for the comparison in cpython_test.go.

Reads one path a line. Writes one JSON object a file: its source in UTF-8, and either
"nodes" or, if ast refuses it, "error". A node is "Kind start end detail" in byte offsets.
"""

import ast
import io
import json
import re
import sys
import tokenize
import warnings

OPERATORS = dict(
    Add="+", Sub="-", Mult="*", MatMult="@", Div="/", Mod="%", Pow="**", LShift="<<", RShift=">>", BitOr="|",
    BitXor="^", BitAnd="&", FloorDiv="//", And="and", Or="or", Not="not", Invert="~", UAdd="+", USub="-", Eq="==",
    NotEq="!=", Lt="<", LtE="<=", Gt=">", GtE=">=", Is="is", IsNot="is not", In="in", NotIn="not in",
)
RENAMED = dict(Expr="ExprStmt", Interpolation="FormattedValue", MatchSingleton="MatchValue")


def detail(node: ast.AST) -> str:
    kind = type(node).__name__
    if kind == "Constant" and isinstance(node.value, bytes):
        return "b" + node.value.hex()
    if kind == "Constant" and isinstance(node.value, str):
        return "s" + re.sub("[\ud800-\udfff]", "\ufffd", node.value).encode().hex()
    if kind in ("FormattedValue", "Interpolation"):
        return str(max(node.conversion, 0))
    if kind == "Call":
        return " ".join(k.arg or "**" for k in node.keywords)
    if kind in ("FunctionDef", "AsyncFunctionDef", "Lambda"):
        a = node.args
        groups = [a.posonlyargs, a.args, [a.vararg], a.kwonlyargs, [a.kwarg]]
        return " ".join(f"{i}{p.arg}" for i, group in enumerate(groups) for p in group if p)
    if kind in ("Import", "ImportFrom"):
        module = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
        return module + "".join(f" {a.name}:{a.asname or ''}" for a in node.names)
    operators = [node.op] if hasattr(node, "op") else getattr(node, "ops", [])
    name = next((getattr(node, f) for f in ("id", "attr", "name", "rest") if isinstance(getattr(node, f, None), str)), "")
    return name + " ".join(OPERATORS[type(op).__name__] for op in operators)


def describe(source: str) -> list[str]:
    starts = [0, 0] + [m.end() for m in re.finditer(rb"\r\n|\r|\n", source.encode())]
    nodes = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.expr, ast.stmt, ast.pattern)):
            kind = type(node).__name__
            start, end = starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset
            nodes.append(f"{RENAMED.get(kind, kind)} {start} {end} {detail(node)}")
            if kind == "MatchSingleton":
                nodes.append(f"Constant {start} {end} ")
    return nodes


warnings.simplefilter("ignore")
for line in sys.stdin:
    result: dict[str, object] = {"path": line.rstrip("\n")}
    with open(line.rstrip("\n"), "rb") as file:
        data = file.read()
    try:
        source = data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except (SyntaxError, ValueError):
        continue
    result["source"] = source
    try:
        result["nodes"] = describe(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        result["error"] = repr(error)
    print(json.dumps(result))
