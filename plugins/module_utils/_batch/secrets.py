"""Which fields are secret, and how they are kept out of all that we return or print."""

from __future__ import annotations

import base64
import html
import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from .._base import credential_words, paths
from .._base.objects import Object, Ref, clone, dig, ref_of
from .._base.text_search import Needles
from .kinds import SAS_DEPLOYMENT

MASK = "[hidden]"
SHORTEST = 8  # masking shorter values would garble ordinary words and numbers
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def _paths(*fields: str) -> list[paths.Path]:
    return [paths.parse(field) for field in fields]


_SECRET_FIELDS = {
    "Secret": _paths(),  # nearly all of it: see _secret_paths
    SAS_DEPLOYMENT: _paths("spec.userContent", "spec.license", "spec.clientCertificate", "spec.caCertificate"),
    "HelmRelease.helm.toolkit.fluxcd.io": _paths("spec.values"),
    "HelmChart.helm.cattle.io": _paths("spec.valuesContent", "spec.set"),
    "HelmChartConfig.helm.cattle.io": _paths("spec.valuesContent"),
    "Application.argoproj.io": _paths(
        "spec.source.helm.values",
        "spec.source.helm.valuesObject",
        "spec.source.helm.parameters",
        "spec.sources[*].helm.values",
        "spec.sources[*].helm.valuesObject",
        "spec.sources[*].helm.parameters",
    ),
}
_ECHO = re.compile(
    r"""((?:Invalid|Unsupported|Duplicate) value: |, got )("(?:\\.|[^"\\])*"|&?[\w.\[\]]*\{(?:.*\}|.*))""", re.DOTALL
)
_TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+")  # a JWT, such as a Pod's own, which no Secret holds


def is_sensitive(obj: Object) -> bool:
    return ref_of(obj).type in _SECRET_FIELDS


def _secret_paths(obj: Object) -> list[paths.Path]:
    if ref_of(obj).type == "Secret":  # a misspelt stringData is as secret as the real one
        return [(key,) for key in obj if key not in ("apiVersion", "kind", "metadata", "type", "immutable")]
    found: list[paths.Path] = []
    for pattern in _SECRET_FIELDS.get(ref_of(obj).type, ()):
        found += paths.expand(obj, pattern)
    return found


def without_secrets(obj: Object, reveal: bool = False) -> Object:
    """For a result. Keys are left out, since a mask could end up being used as the password."""
    if not is_sensitive(obj):
        return obj
    shown = clone(obj)
    paths.remove(shown, ("metadata", "annotations", LAST_APPLIED))
    if reveal:
        return shown
    name = ref_of(obj).name
    values = [value for value in secret_texts(obj) if len(value) >= SHORTEST and value not in name]
    for key, text in list((shown["metadata"].get("annotations") or {}).items()):
        if any(value in str(text) for value in values):  # other tools keep copies of the object too
            del shown["metadata"]["annotations"][key]
    for path in _secret_paths(shown):
        paths.remove(shown, path)
    return shown


def masked_pair(before: Object, after: Object) -> tuple[Object, Object]:
    """For a diff: key names stay, and a changed value shows as changed."""
    return _masked_side(before, after, "before"), _masked_side(after, before, "after")


def _masked_side(obj: Object, other: Object, word: str) -> Object:
    shown = clone(obj)
    if obj:
        for path in _secret_paths(obj):
            paths.put(shown, path, masked(paths.get(obj, path), paths.get(other, path), word))
    return shown


def masked(value: Any, other: Any, word: str) -> Any:
    if isinstance(value, dict):
        others = other if isinstance(other, dict) else {}
        return {key: masked(child, others.get(key, paths.MISSING), word) for key, child in value.items()}
    return MASK if other is paths.MISSING or other == value else f"[hidden, {word}]"


def masking(text: str, values: Iterable[str | None]) -> str:
    present = set(filter(None, values))
    needles = Needles(min(map(len, present), default=1))
    for value in present:
        needles.add(value)
    return needles.replace(text, MASK)


def without_echoes(message: str, sensitive: bool) -> str:
    """The server quotes values that it dislikes, and at times the whole object."""

    def replace(match: re.Match[str]) -> str:
        preamble, echo = match.groups()
        is_type = re.fullmatch(r'"(null|string|integer|number|boolean|object|array)"', echo)
        if len(echo) > 150 or (sensitive and not is_type):
            return preamble + MASK
        return match[0]

    return _ECHO.sub(replace, message)


def scrub_refusal(message: str, body: Object) -> str:
    message = without_echoes(message, is_sensitive(body))
    if body["kind"] == "Secret":
        values = secret_texts(body)
    else:
        values = texts_in([paths.get(body, path) for path in _secret_paths(body)])
    return masking(message, {value for value in values if len(value) >= 4 and value not in ref_of(body).name})


class Redactor:
    """Masks the secret values that it has learnt in text that others wrote: logs, events, statuses.

    The wait and its diagnosis share one, from different threads.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: set[str] = set()
        self._needles = Needles(SHORTEST)
        self._names: set[str] = set()
        self._guessed: set[str] = set()  # among `_values`, only by the name that they go by

    def learn(self, objects: Iterable[Object | None]) -> None:
        present = [obj for obj in objects if obj]
        with self._lock:
            values: list[str] = []
            for obj in present:
                ref = ref_of(obj)
                self._names.update((ref.namespace, ref.name))
                if is_sensitive(obj):
                    values += secret_texts(obj)
            # A value that is also part of a name in the batch is public, and masking it would hide the name.
            self._add(values, self._names)

    def learn_values(self, all_values: Iterable[Object]) -> None:
        """Of Helm values, those that look like credentials. Masking the others would hide images and host names."""
        found: list[str] = []
        for values in all_values:
            for text in credential_words.in_values(values):
                found += forms(text)
        with self._lock:
            self._guessed.update(set(found) - self._values)
            self._add(found, ())

    def learn_names(self, refs: Iterable[Ref]) -> None:
        """Of the objects that Helm values have become. A value such as `secret: shop-login` was only a name."""
        names = "\n".join(f"{ref.namespace}/{ref.name}" for ref in refs)
        with self._lock:
            public = {value for value in self._guessed & self._values if value in names}
            if public:
                self._values, self._needles = self._values - public, Needles(SHORTEST)
                for value in self._values:
                    self._needles.add(value)

    def _add(self, values: Iterable[str], public: Iterable[str]) -> None:
        new = {value for value in values if len(value) >= SHORTEST} - self._values
        names = "\n".join(map(str, public)) if new else ""
        for value in new:
            if value not in names:
                self._values.add(value)
                self._needles.add(value)

    def mask(self, text: str) -> str:
        with self._lock:
            return _TOKEN.sub(MASK, self._needles.replace(text, MASK))

    def mask_all(self, value: Any) -> Any:
        return with_texts(value, self.mask)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy in which each text, but no key, has gone through `change`."""
    if isinstance(value, dict):
        return {key: with_texts(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [with_texts(child, change) for child in value]
    return change(value) if isinstance(value, str) else value


def secret_texts(obj: Object) -> Iterator[str]:
    """Every form in which a secret of the object might be printed."""
    if obj["kind"] != "Secret":
        for path in _secret_paths(obj):
            for text in credential_words.in_values({str(path[-1]): paths.get(obj, path)}):
                yield from forms(text)
        return
    for text in texts_in(dig(obj, "stringData")):  # as a chart renders it
        yield from forms(text)
    for encoded in texts_in(dig(obj, "data")):
        try:
            text = base64.b64decode(encoded).decode(errors="replace")
        except ValueError:
            text = encoded
        yield from (encoded, *forms(text))


def forms(text: str) -> Iterator[str]:
    whole = text.strip()
    yield from (whole, json.dumps(whole)[1:-1], *credential_words.in_text(text))
    yield from (line.strip() for line in text.splitlines())
    if not whole.isalnum() and "\n" not in whole:  # as Go's templates escape it, for JSON, HTML, SQL and URLs
        yield re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(whole, ensure_ascii=False)[1:-1])
        yield html.escape(whole, quote=False).replace("'", "&#39;").replace('"', "&#34;")
        yield from (whole.replace("'", "''"), quote_plus(whole, errors="replace"))
    if len(whole) >= SHORTEST:
        yield from (base64.b64encode(text.encode(errors="replace")).decode(), quote(whole, safe="", errors="replace"))


def spellings(value: Any) -> Iterator[str]:
    """Each text and number in a value, as it is, escaped, and in base64."""
    if isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from spellings(child)
    elif value is not None and len(text := str(value)) >= 6:
        escaped = json.dumps(text)[1:-1]
        yield from (text, escaped, json.dumps(escaped)[1:-1], base64.b64encode(text.encode(errors="replace")).decode())


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from texts_in(child)
