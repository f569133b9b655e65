"""Every construct of Python 3.12, in forms that ordinary code seldom has."""
import a.b as c, d
from ... import (e as f, g,)
from .h . i import *
x = y, = [z.a, *w[0]] = 1if 0x_fF else 0o7or 1_0.e-1_0j, .5, 00, ...
x: int = yield
(x): "a" 'b' """c
d"""
x @= -2 ** -y // ~z << 1 | 2 ^ 3 & 4 % 5; x **= not a < b is not c not in d and e or f;
del (a), [b, c.d], e[1:2, ::3, *f],
print >> f, (a := 1), [*a, b], {**a, 1: 2}, {*a}, {b := 1}, a[b := 1], a[*b], (), (yield from a)
(a).b(c for c in d)(*e, f=1, *g, **h, i=2)
[a async for a, *b in c if d if e for (f) in g], {a: b for a in c}, {a for a in b}
lambda a, /, b=lambda: 1, *c, d, **e: await a ** b
match = match(type, case).match[_]
match[a]: int
match -a, *b:
    case 1 | -2 | 3 + 4j | "a" "b" | None | a.b if c := d: pass
    case [a, *_] | (b, *c) | () | (d) | [*e] as f: pass
    case {1: a, b.c: _, **d} | A(b, c=d,) | a.B(): pass
    case *a, b,: pass
type A[T: int, *U, **V] = list[T]
@a.b[0]
@c := d
class A[T](B, *c, metaclass=D):
	async def f[T](a: int = 1, /, *b: *T, c, **d: int,) -> None:
		global a, b
		nonlocal c
		async with a as (b, c), d: return *a, b
		async for a in *b, c: continue
		else: break
	def g(*, a): raise a from b
with (a as b, c,): pass
with (a, b) as c: pass
with (a)(b), (yield): pass
with (a for a in b): pass
try: assert a, b
except* A as b: pass
else: pass
finally: pass
try: pass
except (A, B): raise
except: pass
while a := \
    b:  # a comment
    if a: pass
    elif b: pass
    else:
  # a comment out of line
        pass
else: pass
b"\x00\777\u1234\q" Rb'\'', u"\a\0\101\x41\u00e9\U0001F600\
\d", "\ud800", '', """"a" """
f"a{b!r:>{c}.{d}}{{}}\{e}" "f" rf"\n{g = }{h=:x}{"i" + f'{j["k"]}'}{l:=1}{m != n}{(lambda: 1)()}{*o, p}"
f"""{
    a  # a comment
}{b:{c!s}\n}""", f"", f"{a:}"
größe = 变量.é()
