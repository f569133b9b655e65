"""What Python 3.13 and 3.14 added."""
def f[T: int = bool, *U = *tuple[int], **V = [int]](): pass
t"a{b!r:>{c}}" Rt'\d{e=}'
try: pass
except A, B: pass
try: pass
except* A, B,: pass
f"""{a  # a comment
=}"""
