"""Kubernetes quantities such as 100m and 1Gi."""

from __future__ import annotations

import re
from fractions import Fraction

_QUANTITY = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,9})?)(m|k|M|G|T|Ki|Mi|Gi|Ti|)")
_UNITS = {"": Fraction(1), "m": Fraction(1, 1000)} | {
    unit: Fraction(base) ** (power + 1)
    for base, units in ((1000, "kMGT"), (1024, ("Ki", "Mi", "Gi", "Ti")))
    for power, unit in enumerate(units)
}


def amount(quantity: object) -> Fraction | None:
    match = _QUANTITY.fullmatch(str(quantity))
    return Fraction(match[1]) * _UNITS[match[2]] if match else None
