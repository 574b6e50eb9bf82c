"""Reads YAML and JSON documents as kubectl does, within stated limits.

Values are built straight from libyaml's events. That is several times faster than PyYAML's
constructor, and lets the limits apply before anything deep or huge exists. No message quotes
the input, since any line may hold a secret.
"""

from __future__ import annotations

import base64
import contextlib
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional

from . import yaml_scalars
from .errors import ConvoyError
from .files import check_size, tidy

with contextlib.suppress(ImportError):  # each task first tells the user what is missing
    import yaml

MAX_DEPTH = 200  # the deepest CRDs in use reach about 30
MAX_ALIASED_VALUES = 1_000_000
MAX_ALIASED_BYTES = 64 * 1024 * 1024

_CORE = "tag:yaml.org,2002:"
_MERGE = object()
_TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"
_HINTS = (
    (r"^\$ANSIBLE_VAULT;", "The file is vaulted; only files that are read on the controller are decrypted."),
    (r"^ *\t", "Indent with spaces, not tabs."),
    ("^ *\u00a0|[:-]\u00a0", "There is a non-breaking space here or just above; replace it with a plain one."),
    ("^```", "Remove the Markdown code fence."),
    (r"^\s*//", "Neither JSON nor YAML has // comments."),
)
_BRACES_IN_A_MANIFEST = "If the braces are Jinja, give the file as template; if they are text, quote the value."
_BRACES_IN_VARIABLES = "Quote a value that starts with braces."


ScalarReader = Callable[[str, Optional[str], bool], Any]  # the text, its tag, and whether it was unquoted


class Parsed(NamedTuple):
    value: Any
    line: int


class _Refusal(Exception):
    """What is wrong, and on which line."""


@dataclass
class _Copied:
    """What aliases have expanded to so far."""

    values: int = 0
    size: int = 0


def read_documents(text: str, name: str, scalar: ScalarReader | None = None) -> list[Parsed]:
    """Every document that is not empty. `scalar` reads the scalars of a file that is not meant for kubectl."""
    check_size(len(text), name)
    text = tidy(text)
    try:
        if text.startswith("$ANSIBLE_VAULT;"):
            raise _Refusal("this is not YAML", 1)
        documents = _read_json(text) if re.match(r"\s*[{[]", text) and not scalar else None
        if documents is None:
            documents = list(_Builder(text, name, scalar).documents())
    except _Refusal as refusal:
        problem, line = refusal.args
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = re.sub(r"(, but (found|got) | )['\"].{2,}['\"]$", "", error.problem or "invalid YAML")
        if "nesting depth" in problem:  # libyaml's own limit, met while it looked ahead
            problem = _TOO_DEEP
        elif error.context and error.context_mark and error.context_mark.line + 1 != line:
            problem += f" {error.context} that starts on line {error.context_mark.line + 1}"
    except (yaml.reader.ReaderError, UnicodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        problem, line = (
            "YAML does not allow a control character here",
            text.count("\n", 0, found.start() if found else 0) + 1,
        )
    else:
        return [document for document in documents if document.value is not None]
    source = "\n".join(text.split("\n", line)[max(0, line - 2) : line])
    hints = (*_HINTS, (r"\{[{%]", _BRACES_IN_VARIABLES if scalar else _BRACES_IN_A_MANIFEST))
    hint = next(
        (hint for pattern, hint in hints if re.search(pattern, source, re.MULTILINE)), "Correct it and run again."
    )
    raise ConvoyError(f"{name}, line {line}: {problem}.", hint)


def line_of(text: str, document_line: int, path: Sequence[str | int]) -> int:
    """The line of a value in a document that was read before. Only errors need it, so it parses again."""
    start = text.split("\n", document_line - 1)[-1]
    try:
        node = next(iter(yaml.compose_all(tidy(start), _loader())))
    except (yaml.YAMLError, StopIteration):
        return document_line
    line = 0
    for step in path:
        if isinstance(node, yaml.MappingNode):
            children = {key.value: (key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)}
        elif isinstance(node, yaml.SequenceNode):
            children = {index: (entry, entry) for index, entry in enumerate(node.value)}
        else:
            break
        if step not in children:
            break
        marked, node = children[step]
        line = marked.start_mark.line
    return document_line + line


def _loader() -> Any:
    return getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _read_json(text: str) -> list[Parsed] | None:
    """A stream of JSON values; None if it is not one, as YAML in flow style starts the same way."""
    decoder = json.JSONDecoder(parse_float=_json_float, parse_constant=_json_float)
    documents, position, line, counted = [], 0, 1, 0
    while start := re.compile(r"\S").search(text, position):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return None
        _copy(value, 0, line, _Copied())
        documents.append(Parsed(value, line))
    return documents


def _json_float(text: str) -> yaml_scalars.Scalar:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return yaml_scalars.as_json(float(text))


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise _Refusal(_TOO_DEEP, line)


def _copy(value: Any, depth: int, line: int, spent: _Copied) -> Any:
    """A deep copy that checks the depth, and adds the values and bytes that it met to `spent`."""
    _check_depth(depth, line)
    spent.values += 1
    if isinstance(value, dict):
        spent.size += sum(map(len, value))
        return {key: _copy(child, depth + 1, line, spent) for key, child in value.items()}
    if isinstance(value, list):
        return [_copy(child, depth + 1, line, spent) for child in value]
    spent.size += len(value) if isinstance(value, str) else 0
    return value


class _Builder:
    def __init__(self, text: str, name: str, scalar: ScalarReader | None) -> None:
        self._own_scalar, self._name = scalar, name
        self._outer_tag: str | None = None  # !unsafe on a mapping or list holds for all within it
        self._next = _loader()(text).get_event
        self._anchors: dict[str, Any] = {}
        self._aliased = _Copied()
        # Scalars that are text however they are written. Most are, and recur: each is judged once, and kept once.
        self._texts: dict[str, str] = {}

    def documents(self) -> Iterator[Parsed]:
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                root = self._next()
                yield Parsed(self._value(root, 0), root.start_mark.line + 1)

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            own = self._own_scalar
            value: Any = self._read_by(own, event) if own else self._scalar(event)
            if isinstance(value, float):
                if not math.isfinite(value):
                    raise _Refusal("JSON has no infinity or NaN; quote the value", event.start_mark.line + 1)
                value = yaml_scalars.as_json(value)
        elif kind is yaml.AliasEvent:
            return self._alias(event, depth)
        else:
            _check_depth(depth, event.start_mark.line + 1)
            outer = self._outer_tag
            self._outer_tag = event.tag if event.tag == "!unsafe" else outer
            value = self._mapping(depth) if kind is yaml.MappingStartEvent else self._sequence(depth)
            self._outer_tag = outer
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _read_by(self, reader: ScalarReader, event: Any) -> Any:
        inherited = self._outer_tag if "{" in event.value else None  # so that a number or a null stays one
        try:
            return reader(event.value, event.tag or inherited, not event.style)
        except ConvoyError as error:
            raise ConvoyError(
                f"{self._name}, line {event.start_mark.line + 1}: {error.problem}", error.next_step
            ) from None

    def _scalar(self, event: Any) -> yaml_scalars.Scalar:
        text: str = event.value
        tag = event.tag
        if tag is None:
            if event.style:
                return text
            value = yaml_scalars.resolve(text)
            if isinstance(value, str) and value != "<<":
                self._texts[value] = value
            return value
        if tag in (f"{_CORE}int", f"{_CORE}float", f"{_CORE}bool", f"{_CORE}null"):
            return yaml_scalars.resolve(text)
        if tag == f"{_CORE}binary":
            try:
                return base64.b64decode(text).decode(errors="replace")
            except ValueError:
                raise _Refusal("the !!binary value is not base64", event.start_mark.line + 1) from None
        if tag in ("!vault", "!vault-encrypted"):
            problem = "a !vault value would be sent encrypted; vault the whole file, or use a variable in a template"
            raise _Refusal(problem, event.start_mark.line + 1)
        if not text and not event.style and not tag.startswith(_CORE):
            raise _Refusal(
                "a value that starts with ! is a tag, and would be sent empty; quote it", event.start_mark.line + 1
            )
        return text

    def _alias(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line + 1
        if event.anchor not in self._anchors:
            raise _Refusal("the alias has no finished anchor above it; quote a value that starts with *", line)
        value = _copy(self._anchors[event.anchor], depth, line, self._aliased)
        if self._aliased.values > MAX_ALIASED_VALUES or self._aliased.size > MAX_ALIASED_BYTES:
            limits = f"{MAX_ALIASED_VALUES:,} values or {MAX_ALIASED_BYTES >> 20} MiB"
            raise _Refusal(f"aliases expand beyond the limit of {limits}", line)
        return value

    def _sequence(self, depth: int) -> list[Any]:
        values = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            values.append(self._value(event, depth + 1))
        return values

    def _mapping(self, depth: int) -> dict[str, Any]:
        """Nearly all the time goes here, so the usual key and the usual value are taken without a call."""
        mapping: dict[str, Any] = {}
        next_event, texts, scalar_event = self._next, self._texts, yaml.ScalarEvent
        while type(event := next_event()) is not yaml.MappingEndEvent:
            key: Any = None
            if type(event) is scalar_event and not (event.tag or event.anchor):
                key = texts.get(event.value)
            key = key or self._key(event, depth)
            value, start = None, next_event()
            if type(start) is scalar_event and not (start.tag or start.anchor):
                value = texts.get(start.value)
            value = value or self._value(start, depth + 1)
            if depth == 0 and key == "kind" and key in mapping and "metadata" in mapping:
                raise _Refusal("a second object starts without a --- line before it", event.start_mark.line + 1)
            if key is not _MERGE:
                mapping[key] = value
                continue
            for merged in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise _Refusal("<< needs a mapping or a list of mappings", event.start_mark.line + 1)
                mapping.update(merged)
        return mapping

    def _key(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent) and not event.anchor:
            if event.value == "<<" and not event.style:
                return _MERGE
            key = event.value if self._own_scalar else self._scalar(event)
        else:
            key = self._value(event, depth + 1)
        if isinstance(key, str):
            return key
        if key is None or isinstance(key, (dict, list)):
            raise _Refusal("a key must be text, a number or a boolean", event.start_mark.line + 1)
        return yaml_scalars.as_key(key)
