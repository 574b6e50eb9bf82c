"""A stack's record: a ConfigMap that lists its parts, so that those which have left the list can be found.

It gains a part before that is first written, and loses one only once that is gone. So an interrupted run loses nothing.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref, dig
from .._cluster.client import Client
from .._engine import Item, Record
from .._kube.kinds import CONFIG_MAPS, JOB

FORMAT = "1"
MOST_RECORD_BYTES = 4096  # of the user's mapping, which each part keeps


class PartRecord(NamedTuple):
    name: str
    release: str = ""  # as NAMESPACE/NAME. Without one it is an apply set, named after the stack and the part
    needs: Sequence[str] = ()
    record: Object = {}  # with which it was last deployed  # noqa: RUF012
    time: str = ""  # when a run last changed it
    objects: int = 0  # of a set, so that a missing one shows; without Jobs and Pods, which may go by themselves
    kept: Sequence[str] = ()  # that have left a set, and that the rule for deleting has kept

    @property
    def key(self) -> str:
        """A part that changes its sort or its namespace is another one."""
        return f"release {self.release}" if self.release else f"set {self.name}"


class StackRecord:
    def __init__(self, client: Client, namespace: str, name: str, manager: str = "") -> None:
        self.ref = Ref("", CONFIG_MAPS.kind, namespace, marks.STACK_RECORD_PREFIX + name)
        self._record = Record(client, self.ref, "stack", manager)
        self.entries: dict[str, PartRecord] = {}

    @property
    def exists(self) -> bool:
        return self._record.stored is not None

    def load(self) -> None:
        stored = self._record.load()
        self.entries = {entry.key: entry for entry in (self._parse(stored) if stored else ())}

    def differs_from(self, entries: Iterable[PartRecord]) -> bool:
        return _as_text(entries) != _as_text(self.entries.values())

    def save(self, entries: Sequence[PartRecord]) -> None:
        """It writes only if there is news. Without entries, the record goes."""
        if self.differs_from(entries):
            self._record.save({"format": FORMAT, "parts": _as_text(entries)} if entries else None)
            self.entries = {entry.key: entry for entry in entries}

    def _parse(self, stored: Object) -> list[PartRecord]:
        found = str(dig(stored, "data", "format"))
        if found.isdecimal() and int(found) > int(FORMAT):
            problem = f"{self.ref}, the stack's record, has format {found}, and this version reads {FORMAT}."
            raise ConvoyError(problem, "Upgrade the collection. Nothing was changed.")
        with contextlib.suppress(LookupError, TypeError, ValueError):
            entries = [PartRecord(**row) for row in json.loads(stored["data"]["parts"])]
            if found == FORMAT and all(map(_is_sound, entries)):
                return entries
        raise ConvoyError(
            f"{self.ref} is not a stack's record, or is damaged. Nothing was changed.",
            "Choose another name for the stack. Or delete it: the next run lists its parts anew, and forgets those "
            "that have left.",
        )


def _is_sound(entry: PartRecord) -> bool:
    texts = (entry.name, entry.release, entry.time, *entry.needs, *entry.kept)
    return (
        all(isinstance(text, str) for text in texts) and isinstance(entry.record, dict) and type(entry.objects) is int
    )


def _as_text(entries: Iterable[PartRecord]) -> str:
    rows = ({key: value for key, value in entry._asdict().items() if value} for entry in entries)
    return json.dumps(list(rows), sort_keys=True)


def set_name(stack: str, part: str) -> str:
    """A user's own apply_set has no dot."""
    return f"{stack}.{part}"


def count_lasting(items: Iterable[Item]) -> int:
    return sum(item.ref.type not in (JOB, "Pod") for item in items)
