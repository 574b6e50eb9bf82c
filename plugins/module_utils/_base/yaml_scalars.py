"""What an unquoted YAML scalar means to kubectl.

kubectl follows neither YAML 1.1 nor 1.2: `0644` and `yes` are a number and a boolean, while dates,
`22:22` and `=` stay text. The result goes through JSON, so a whole float becomes an integer.
"""

from __future__ import annotations

import math
import re
import struct
from decimal import Decimal
from typing import Union

Scalar = Union[str, int, float, bool, None]


def _spellings(*words: str) -> list[str]:
    """Each as null, NULL and Null."""
    forms = []
    for word in words:
        forms += [word, word.upper(), word.title()]
    return forms


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "true", "on"), True),
    **dict.fromkeys(_spellings("n", "no", "false", "off"), False),
    **dict.fromkeys(_spellings("", "~", "null")),
    **dict.fromkeys(_spellings(".inf", "+.inf"), math.inf),
    **dict.fromkeys(_spellings("-.inf"), -math.inf),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_SIGNED_BINARY = re.compile(r"0b([-+][01]+)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(_[0-9]+)*([eE][-+]?[0-9]+(_[0-9]+)*)?")


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS:
        return text
    digits = text.replace("_", "")
    if text[0] == ".":
        return _float(digits, text) if _FRACTION.fullmatch(text) else text
    if match := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if match["octal"] else 0)
        if -(2**63) <= number < (2**63 if digits[0] == "+" else 2**64):
            return number
    if match := _SIGNED_BINARY.fullmatch(digits):
        return int(match[1], 2)
    return _float(digits, text) if _FLOAT.fullmatch(digits) else text


def as_json(value: Scalar) -> Scalar:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(Decimal(repr(value)))
    return value


def as_key(value: Scalar) -> str:
    """JSON has only text keys."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return _float_key(value) if isinstance(value, float) else str(value)


def _float(digits: str, text: str) -> Scalar:
    number = float(digits)
    return number if math.isfinite(number) else text


def _float_key(value: float) -> str:
    """The shortest text that gives the same 32-bit float, with an exponent where Go writes one."""
    if math.isnan(value):
        return ".nan"
    if abs(value) > 3.4028235e38:
        return ".inf" if value > 0 else "-.inf"
    packed = struct.pack("f", value)
    narrow = struct.unpack("f", packed)[0]
    candidates = (f"{narrow:.{digits}e}" for digits in range(9))
    shortest = next(text for text in candidates if struct.pack("f", float(text)) == packed)
    return format(Decimal(shortest), "f") if -4 <= int(shortest.split("e")[1]) < 6 else shortest
