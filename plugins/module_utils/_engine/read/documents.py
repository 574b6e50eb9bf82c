"""Reads all of a task's input into checked documents, or tells all that is wrong with it."""

from __future__ import annotations

import contextlib
import datetime
import functools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..._base.errors import ConvoyError
from ..._base.objects import Object, clone
from ..._base.words import count, type_name
from ..._base.yaml_reader import MAX_DEPTH, read_documents
from ..._base.yaml_scalars import as_json, as_key
from ..._kube.kinds import CORE_KINDS
from ..model import Document, Origin
from ..options import Input
from . import checks, cleaning
from .patches import Patches
from .sources import Source, gather

MOST_PROBLEMS = 15
_CORE_ALIASES = {
    **dict.fromkeys(("secret", "secrets"), "Secret"),
    **dict.fromkeys(("configmap", "configmaps", "cm"), "ConfigMap"),
    **dict.fromkeys(("service", "services", "svc"), "Service"),
}


def read_input(
    options: Input, env: Mapping[str, str], with_group: Callable[[str, str], str] = lambda version, kind: version
) -> list[Document]:
    """`with_group` gives the apiVersion for a bare version and a kind that may not be of the core group."""
    with_group = functools.cache(with_group)
    documents: list[Document] = []
    problems: list[str] = []
    patches = Patches(as_plain(list(options.patches)))
    for value, origin in _values(options, env, problems):
        for body, place in _flatten(value, origin, problems):
            _fill_in(body, options)
            if _may_lack_group(body):  # how a document is checked and cleaned depends on its group
                body["apiVersion"] = with_group(body["apiVersion"], body["kind"])
            if options.patches:
                problems += [f"{place}: {problem}" for problem in patches.apply(body)]
                _fill_in(body, options)  # in case a patch has taken something out
            found = list(checks.problems(body))
            if not found:
                documents.append(_document(body, place, options))
            for path, problem in found:  # finding a line costs a parse, so only for those that are shown
                problems.append(f"{place.at(*path) if len(problems) < MOST_PROBLEMS else place}: {problem}")
    refuse_input(problems or list(patches.unused()))
    return documents


def rendered_document(body: Object, origin: Origin) -> Document:
    """An object that another program has made. What is wrong with it is left for the server to say."""
    body = clone(body)
    if not any(checks.problems(body)):
        cleaning.drop_server_fields(body)
        cleaning.normalise(body, whole=True)
    return Document(body, origin, whole=True)


class BadInput(ConvoyError):
    def __init__(self, problems: list[str]) -> None:
        shown = "".join(f"\n- {problem}" for problem in problems[:MOST_PROBLEMS])
        rest = f"\n- and {len(problems) - MOST_PROBLEMS} more" if len(problems) > MOST_PROBLEMS else ""
        several = f"The input has {count(len(problems), 'problem')}. Nothing was changed.{shown}{rest}"
        super().__init__(several if len(problems) > 1 else f"{problems[0]} Nothing was changed.")
        self.problems = problems


def refuse_input(problems: list[str]) -> None:
    if problems:
        raise BadInput(problems)


@contextlib.contextmanager
def noting_problems(problems: list[str], where: str = "") -> Iterator[None]:
    """So that all that is wrong with an input can be told at once."""
    try:
        yield
    except ConvoyError as error:
        problems += (where + text for text in (error.problems if isinstance(error, BadInput) else [str(error)]))


def as_plain(value: Any, depth: int = 0) -> Any:
    """An inline definition in JSON's types. Ansible has already turned unquoted dates into objects."""
    if depth > MAX_DEPTH:
        raise ConvoyError(f"The definition is nested deeper than the limit of {MAX_DEPTH} levels.", "Flatten it.")
    if isinstance(value, dict):
        return {as_key(as_plain(key)): as_plain(child, depth + 1) for key, child in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_plain(child, depth + 1) for child in value]
    if isinstance(value, datetime.date):
        return value.isoformat().replace("+00:00", "Z")
    if value is None or isinstance(value, (str, int)) or (isinstance(value, float) and math.isfinite(value)):
        return as_json(value)
    raise ConvoyError(f"The definition holds a {type(value).__name__} value that JSON cannot carry.", "Make it text.")


def _values(options: Input, env: Mapping[str, str], problems: list[str]) -> Iterator[tuple[Any, Origin]]:
    inputs: list[Source | tuple[Any, Origin]] = []
    if options.src is not None:
        inputs += gather(options.src, env)
    if options.definition is not None and not (options.definition == {} and options.kind and options.name):
        several = isinstance(options.definition, list)
        for index, entry in enumerate(options.definition if several else [options.definition]):
            name = f"definition[{index}]" if several else "definition"
            inputs.append(Source(name, entry) if isinstance(entry, str) else (as_plain(entry), Origin(name)))
    elif options.src is None and options.kind:
        inputs.append(({"kind": options.kind}, Origin("the task's options")))
    elif options.src is None:
        raise ConvoyError("There is nothing to work on.", "Give definition, src or template, or kind and name.")
    for entry in inputs:
        if not isinstance(entry, Source):
            yield entry
            continue
        try:
            for value, line in read_documents(entry.text, entry.name):
                origin = Origin(entry.name, line, entry.text, is_vaulted=entry.is_vaulted)
                yield entry.without_omitted(value, line), origin
        except ConvoyError as error:
            problems.append(str(error))


def _flatten(value: Any, origin: Origin, problems: list[str]) -> Iterator[tuple[Object, Origin]]:
    if value in (None, {}):
        return
    if isinstance(value, list):
        for index, entry in enumerate(value):
            yield from _flatten(entry, replace(origin, inside=(*origin.inside, index)), problems)
    elif not isinstance(value, dict):
        advice = (
            "Give a file's path as src." if origin.name.startswith("definition") else "Remove it, or make it a comment."
        )
        problems.append(f"{origin.at()}: the document is {type_name(value)}, not a Kubernetes object. {advice}")
    elif _is_list(value):
        for entry in value.get("items") or []:
            if isinstance(entry, dict) and value["kind"] != "List":
                entry.setdefault("kind", value["kind"][: -len("List")])
                entry.setdefault("apiVersion", value.get("apiVersion"))
        yield from _flatten(value.get("items"), replace(origin, inside=(*origin.inside, "items")), problems)
    else:
        yield value, origin


def _is_list(body: Object) -> bool:
    """A custom kind may merely end in List."""
    kind, items = str(body.get("kind")), body.get("items", False)
    return kind.endswith("List") and (isinstance(items, list) or items is None or (kind == "List" and not items))


def _fill_in(body: Object, options: Input) -> None:
    body["kind"] = body.get("kind") or options.kind
    body["apiVersion"] = body.get("apiVersion") or options.api_version
    if body["apiVersion"] == "v1":  # discovery knows every alias, but these kinds are cleaned before it is asked
        body["kind"] = _CORE_ALIASES.get(str(body["kind"]).lower(), body["kind"])
    meta = body["metadata"] = body.get("metadata") or {}
    if not isinstance(meta, dict):
        return
    if options.namespace and meta.get("namespace") in (None, ""):
        meta["namespace"] = options.namespace
    if meta.get("name") in (None, "") and options.name:
        meta["name"] = options.name
    if options.generate_name:
        meta.setdefault("generateName", options.generate_name)


def _may_lack_group(body: Object) -> bool:
    version, kind = body["apiVersion"], body["kind"]
    is_sound = all(isinstance(text, str) and re.fullmatch(r"\w+", text) for text in (version, kind))
    return is_sound and kind not in CORE_KINDS


def _document(body: Object, origin: Origin, options: Input) -> Document:
    if options.append_hash:
        cleaning.append_hash(body)
    preconditions = {key: body["metadata"][key] for key in ("resourceVersion", "uid") if body["metadata"].get(key)}
    cleaning.drop_server_fields(body)
    whole = options.is_whole(body, origin)
    cleaning.normalise(body, whole)
    return Document(body, origin, whole, preconditions)
