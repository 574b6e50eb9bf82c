"""Kubernetes objects as plain mappings: their identity, and safe ways to look inside."""

from __future__ import annotations

import calendar
import json
import time
from typing import Any, NamedTuple, TypeVar, cast

Object = dict[str, Any]
_Value = TypeVar("_Value")


class Ref(NamedTuple):
    """Identity. The version is no part of it, since one object is served under several."""

    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}".rstrip()

    @property
    def type(self) -> str:
        """The key of the kind tables, as kubectl spells it: `Pod`, `Deployment.apps`."""
        return f"{self.kind}.{self.group}" if self.group else self.kind

    def is_a(self, kind: str) -> bool:
        """Whether a user's `Kind` or `Kind.group` means this."""
        return kind.lower() in (self.kind.lower(), self.type.lower())

    def kubectl(self, verb: str, argument: str = "") -> str:
        """A command about it, for a next step."""
        where = f"--namespace {self.namespace}" if self.namespace else ""
        return " ".join(filter(None, ("kubectl", verb, self.type.lower(), self.name, argument, where)))


def new_object(api_version: str, kind: str, name: str, meta: Object | None = None, **fields: Any) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(meta or {})}, **fields}


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def ref_of(obj: Object) -> Ref:
    meta = obj.get("metadata") or {}
    return Ref(group_of(obj.get("apiVersion", "")), obj["kind"], meta.get("namespace") or "", meta.get("name") or "")


def dig(value: Any, *keys: str) -> Any:
    """The value under the keys, or None. Custom objects may hold anything anywhere."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def entries(value: Any, *keys: str) -> list[Object]:
    """The mappings in the list under the keys."""
    found = dig(value, *keys)
    if not isinstance(found, list):
        return []
    return [entry for entry in found if isinstance(entry, dict)]


def noted(value: Any, *keys: str) -> Object:
    """The mapping that an annotation under the keys holds as JSON. Any other text counts as none."""
    try:
        found = json.loads(dig(value, *keys))
    except (TypeError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def number(value: Any, *keys: str, default: int = 0) -> int:
    """A counter. The server leaves out those that are zero."""
    found = dig(value, *keys)
    return found if isinstance(found, int) else default


def condition(obj: Object, name: str) -> Object:
    """The status condition of that type, or an empty mapping."""
    return next((entry for entry in entries(obj, "status", "conditions") if entry.get("type") == name), {})


def is_true(entry: Object) -> bool:
    return str(entry.get("status")) == "True"


def is_false(entry: Object) -> bool:
    return str(entry.get("status")) == "False"


def epoch(timestamp: Any) -> float:
    """Seconds since 1970 of a Kubernetes timestamp; 0 if there is none."""
    try:
        return calendar.timegm(time.strptime(str(timestamp)[:19], "%Y-%m-%dT%H:%M:%S"))
    except ValueError:
        return 0.0


def as_timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def revision(obj: Object) -> int:
    """The resource version, which grows with every write to a kind; 0 where an API does not use numbers."""
    version = str(dig(obj, "metadata", "resourceVersion"))
    return int(version) if version.isdecimal() else 0


def same(left: Any, right: Any) -> bool:
    """Equality as JSON has it: unlike in Python, true is not 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def clone(value: _Value) -> _Value:
    """A deep copy. Most values are text, and not calling itself for those halves its time."""
    if isinstance(value, dict):
        return cast("_Value", {key: child if type(child) is str else clone(child) for key, child in value.items()})
    if isinstance(value, list):
        return cast("_Value", [clone(child) for child in value])
    return value


def merge(base: Any, over: Any) -> Any:
    """Mappings merge at every depth, and anything else is replaced."""
    if isinstance(base, dict) and isinstance(over, dict):
        return {**base, **{key: merge(base.get(key), value) for key, value in over.items()}}
    return over


def event_time(event: Object) -> float:
    return epoch(dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime"))
