"""Label selectors, judged locally as the API server would."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .errors import ConvoyError
from .objects import Object, dig

_KEY = r"[\w./-]+"
_FORMS = re.compile(
    rf"(?P<not>!?)\s*(?P<alone>{_KEY})"
    rf"|(?P<key>{_KEY})(?:\s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)|\s+(?P<word>in|notin)\s*\((?P<values>[\w.,\s-]*)\))"
)


class _Requirement(NamedTuple):
    key: str
    values: frozenset[str] | None  # None: any value
    wanted: bool


class Selector:
    """All of the given selectors at once. With none, it matches everything and is false."""

    def __init__(self, selectors: Iterable[str] = ()) -> None:
        self._texts: list[str] = []
        for selector in selectors:
            parts = re.split(r",(?![^(]*\))", selector)  # not at the commas of `in (a, b)`
            self._texts += filter(None, map(str.strip, parts))
        self._requirements = [_parse(text) for text in self._texts]

    def __bool__(self) -> bool:
        return bool(self._texts)

    def __str__(self) -> str:
        return ",".join(self._texts)

    def matches(self, obj: Object) -> bool:
        labels = dig(obj, "metadata", "labels") or {}
        return all(
            (key in labels and (values is None or labels[key] in values)) == wanted
            for key, values, wanted in self._requirements
        )


def _parse(text: str) -> _Requirement:
    match = _FORMS.fullmatch(text)
    if not match:
        raise ConvoyError(f"label_selectors: '{text}' is not a selector.", "Write a=b, a!=b, a in (b, c), a or !a.")
    if match["alone"]:
        return _Requirement(match["alone"], None, not match["not"])
    if match["sign"]:
        return _Requirement(match["key"], frozenset([match["value"]]), match["sign"] != "!=")
    return _Requirement(match["key"], frozenset(v.strip() for v in match["values"].split(",")), match["word"] == "in")
