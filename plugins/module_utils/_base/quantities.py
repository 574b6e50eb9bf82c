"""Kubernetes quantities such as 100m and 1Gi."""

from __future__ import annotations

import functools
import re
from fractions import Fraction

_UNITS = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{unit}i": Fraction(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}
# The lengths are limited so that no input can ask for a number that fills the memory.
_NUMBER = r"[+-]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})"
_QUANTITY = re.compile(rf"({_NUMBER})(?:[eE]([+-]?[0-9]{{1,3}})|({'|'.join(_UNITS)}))")


def amount(quantity: object) -> Fraction | None:
    """As written. The server may round it up."""
    return _amount_of(str(quantity).strip())


@functools.lru_cache(maxsize=256)
def _amount_of(text: str) -> Fraction | None:
    match = _QUANTITY.fullmatch(text)
    if not match:
        return None
    return Fraction(match[1]) * (Fraction(10) ** int(match[2]) if match[2] else _UNITS[match[3]])
