"""A case's nested dicts as a flat list of keys and values, and those as TOML."""

import json
import math
import os
import tomllib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tecido._errors import InputError

Key = tuple[str, ...]
Settings = dict[Key, Any]

#: A dict at one of these keys is a table of columns, and no table of settings.
TABLE_KEYS = {("geometry", "nodes"), ("geometry", "edges"), ("geometry", "points"), ("population", "table")}


def dotted(key: Key) -> str:
    return ".".join(key)


def flatten(value: Any, key: Key = ()) -> Settings:
    if not isinstance(value, Mapping) or key in TABLE_KEYS:
        return {key: value}
    settings: Settings = {key: {}} if key and not value else {}
    for name, member in value.items():
        if not isinstance(name, str):
            raise InputError(f"{dotted(key) or 'case'}: the key {name!r} is no text. Put it in quotes.")
        settings |= flatten(member, (*key, name))
    return settings


def parse_key(text: str) -> Key:
    try:
        [key] = flatten({"": tomllib.loads(f"{text} = 0")})
    except ValueError:
        raise InputError(f'set: {text!r} is no key. Write it like "time.end".') from None
    return key[1:]


def replace(settings: Settings, key: Key, value: Any) -> None:
    """A model's variable is the same as one key, "ikr.gKr", and as two."""
    new = dotted(key) + "."
    for old in list(settings):
        if (dotted(old) + ".").startswith(new) or new.startswith(dotted(old) + "."):
            del settings[old]
    settings |= flatten(value, key)


def assignment(key: Key, value: Any) -> str:
    """A line of TOML."""
    return f"{'.'.join(_quoted(name, key).replace('=', _EQUALS) for name in key)}={_as_toml(value, key)}"


# The library splits an assignment at its first sign.
_EQUALS = "\\u003d"


def _quoted(text: str, key: Key) -> str:
    try:
        text.encode()
    except UnicodeError:
        raise InputError(f"{dotted(key)!r}: {text!r} is not Unicode text. Give another.") from None
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _as_toml(value: Any, key: Key) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return _quoted(os.fsdecode(value), key)
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int | float):
        if not math.isfinite(value):
            raise InputError(f"{dotted(key)}: {value} is no finite number. Give one.")
        return repr(float(value))
    if isinstance(value, list | tuple):
        return f"[{', '.join(_as_toml(item, key) for item in value)}]"
    if isinstance(value, Mapping):
        return (
            f"{{{', '.join(f'{_quoted(name, key)}={_as_toml(item, key)}' for name, item in value.items())}}}"
        )
    raise InputError(
        f"{dotted(key)}: {type(value).__name__} is no type of a case. Give a text, a number, a list or a "
        "NumPy array, or leave the key out."
    )
