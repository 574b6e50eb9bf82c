"""Wording for messages."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def one_line(text: str) -> str:
    """Other programs' text without line breaks or terminal control codes."""
    return " ".join(_CONTROL.sub("", text).split())


def clip(text: str, most: int) -> str:
    """Cut from the middle: Kubernetes' messages name the thing first and the cause last."""
    if len(text) <= most:
        return text
    start, end = text[: most // 2], text[-(most // 2 - 5) :]
    # Half a word is dropped, unless it is long enough to be much of a name or a path.
    start, end = re.sub(r" \S{0,20}$", "", start), re.sub(r"^\S{0,20} ", "", end)
    return f"{start} ... {end}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(names: Iterable[str], most: int = 3) -> str:
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with a leading space, or nothing."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    near = difflib.get_close_matches(name.lower(), by_lower, 1, 0.75)
    return f" Did you mean {by_lower[near[0]]}?" if near else ""


def type_name(value: object) -> str:
    names = ((bool, "a boolean"), ((int, float), "a number"), (str, "text"), (dict, "a mapping"), (list, "a list"))
    return next((name for kind, name in names if isinstance(value, kind)), "empty")
