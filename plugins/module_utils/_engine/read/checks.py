"""Mistakes that can be seen in a document without asking the server. No message shows a value."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from typing import Any, Union

from ..._base import paths
from ..._base.objects import Object, dig, ref_of
from ..._base.words import type_name
from ..._kube.kinds import CRD, is_builtin

Place = tuple[Union[str, int], ...]
Problem = tuple[Place, str]

_TEXT_MAPS = frozenset({"labels", "annotations", "matchLabels", "nodeSelector"})
_TEXT_LISTS = frozenset({"args", "command"})
_DATA = {"ConfigMap": ("data", "binaryData"), "Secret": ("data", "stringData")}
_BASE64 = {"ConfigMap": "binaryData", "Secret": "data"}
_NOT_SCHEMA = frozenset({"data", "stringData", "binaryData", "parameters", "status", "managedFields"})
_ADVICE = {
    "a boolean": "Quote it: YAML reads a bare yes, no, on, off, y and n as booleans.",
    "a mapping": "Quote it, or pass it through to_json.",
    "a list": "Join its entries with commas, or pass it through to_json.",
}


def problems(body: Object) -> Iterator[Problem]:
    identity = list(_identity(body))
    yield from identity
    if identity:
        return
    ref = ref_of(body)
    if is_builtin(ref) and ref.type != CRD:
        found = [*_must_be_text(body, ()), *_data(body, ref.type)]
    else:
        found = list(_must_be_text(body["metadata"], ("metadata",)))
    for place, problem in found:
        yield place, f"{paths.render(place)} of {ref} {problem}"


def _identity(body: Object) -> Iterator[Problem]:
    if not isinstance(body["metadata"], dict):
        yield ("metadata",), f"metadata is {type_name(body['metadata'])}, not a mapping. Check its indentation."
        return
    if not body["kind"]:
        yield (), "the document has no kind. Add it, or keep files that are not manifests out of src."
    for place in (("kind",), ("apiVersion",), *(("metadata", key) for key in ("name", "namespace", "generateName"))):
        value = dig(body, *place)
        if value is not None and not isinstance(value, str):
            yield place, f"{paths.render(place)} {_not_text(value)}"
        elif value and not re.fullmatch(
            r"([\w.-]+/)?\w+" if place == ("apiVersion",) else r"(?!\.\.?$)[^/%\n]+", value
        ):
            yield place, f"{paths.render(place)} has characters that Kubernetes does not allow there. Correct it."


def _not_text(value: Any) -> str:
    return f"is {type_name(value)}, and must be text. {_ADVICE.get(type_name(value), 'Quote it.')}"


def _each_text(container: Any, place: Place) -> Iterator[Problem]:
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        if value is not None and not isinstance(value, str):
            yield (*place, key), _not_text(value)


def _must_be_text(value: Any, place: Place) -> Iterator[Problem]:
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(child, str):
            continue
        if isinstance(child, dict) and key in _TEXT_MAPS:
            if "nodeSelectorTerms" not in child:
                yield from _each_text(child, (*place, key))
        elif isinstance(child, list) and key in _TEXT_LISTS:
            yield from _each_text(child, (*place, key))
        elif key == "value" and place[-2:-1] == ("env",):
            yield from _each_text({key: child}, place)
        elif isinstance(child, (dict, list)) and key not in _NOT_SCHEMA:
            yield from _must_be_text(child, (*place, key))


def _data(body: Object, kind: str) -> Iterator[Problem]:
    for section in _DATA.get(kind, ()):
        values = body.get(section) or {}
        if not isinstance(values, dict):
            yield (section,), f"is {type_name(values)}, not a mapping. Check its indentation."
            continue
        yield from _each_text(values, (section,))
        for key, value in values.items() if section == _BASE64[kind] else ():
            try:
                base64.b64decode(re.sub("[\r\n]", "", value) if isinstance(value, str) else "", validate=True)
            except ValueError:
                [plain] = set(_DATA[kind]) - {section}
                yield (section, key), f"is not base64. Encode it, or put it under {plain}."
