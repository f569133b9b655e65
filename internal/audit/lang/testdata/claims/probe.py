"""Reads the names of rows and some texts, and prints what the real functions of those names make of the texts."""

import builtins
import datetime
import hashlib
import ipaddress
import json
import pathlib
import pkgutil
import socket
import sys
import uuid
from collections.abc import Callable
from typing import Any

import pydantic

Probe = Callable[[str], Any]
asked = json.load(sys.stdin)

METHODS: dict[str, Probe] = {
    "is_absolute": lambda text: pathlib.Path(text).is_absolute(),
    "hexdigest": lambda text: hashlib.sha256(text.encode()).hexdigest(),
    "hex": lambda text: text.encode().hex(),
}


def function_at(path: str) -> Probe:
    if "." not in path:
        return METHODS.get(path) or getattr(str, path)
    function = pkgutil.resolve_name(path)
    if path == "socket.inet_pton":
        return lambda text: function(socket.AF_INET6 if ":" in text else socket.AF_INET, text)
    if path.startswith(("base64", "binascii")) or path.endswith("from_bytes"):
        return lambda text: function(text.encode())
    if path.endswith("urlencode"):
        return lambda text: function({text: text})
    if path.endswith("join"):
        return lambda text: function([text])
    return function


def schema_named(name: str) -> Probe:
    module = next(m for m in (pydantic, datetime, ipaddress, uuid, builtins) if hasattr(m, name))
    adapter = pydantic.TypeAdapter(getattr(module, name))
    return lambda text: adapter.validate_json(json.dumps(text))


def attempt(run: Probe, text: str) -> str | None:
    try:
        result = run(text)
    except (ValueError, OSError):
        return None
    return None if result is None else result.decode() if isinstance(result, bytes) else str(result)


def admitted(run: Probe) -> list[str]:
    """Gives what passes of the samples, and of each of those with hostile text put in."""
    valid = [sample for sample in asked["samples"] if attempt(run, sample) is not None]
    found = {
        attempt(run, sample[:at] + text + sample[at + skipped :])
        for sample in valid[:3] + valid[-2:]
        for at in {0, 1, 2, len(sample) // 2, len(sample) - 3, len(sample) - 1, len(sample)}
        for text in ["", *asked["hostile"]]
        for skipped in (0, len(text))
    }
    return [text for text in found if text is not None]


def passing(check: Probe) -> Probe:
    return lambda text: None if check(text) is False else text


def converted(name: str) -> list[str]:
    run = function_at(name)
    return admitted(run) if name in asked["checks"] else [attempt(run, text) or "" for text in asked["texts"]]


results = [
    {"kind": kind, "name": name, "values": values(name)}
    for kind, values in {
        "check": lambda name: admitted(passing(function_at(name))),
        "schema": lambda name: admitted(schema_named(name)),
        "encoder": converted,
        "quoter": converted,
    }.items()
    for name in asked[kind + "s"] or []
]
json.dump(results, sys.stdout)
