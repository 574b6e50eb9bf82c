"""The body that is to be sent for one object. `leave` is the one way to keep what is live."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..._base import paths
from ..._base.objects import Object, same
from ..._base.paths import MISSING, Path
from ..._kube import managed_fields
from ..._kube.managed_fields import Manager
from ..model import Desired, Field
from ..policy import Writer


class Draft:
    def __init__(self, desired: Desired, live: Object | None) -> None:
        policy, whole = desired.policy, desired.document.whole
        self.desired, self.live, self.body = desired, live, desired.body
        self.manager = policy.manager if whole else policy.patch_manager
        self.applies = whole and not policy.replaces and policy.writer is not Writer.HELM_PATCHING
        self.pinned = False  # the body holds values of the live object, and is right only for that version of it
        self.shared: list[Path] = []  # holding these or not is no reason to write
        self.preserved: list[Path] = []  # conflicts at or below these are theirs
        self.succeeded: set[str] = set()  # the managers whose fields are about to become ours
        self.left: list[Field] = []
        self.warnings: list[str] = []
        self._edited: dict[Path, None] = {}

    @property
    def edits(self) -> tuple[tuple[Path, Any], ...]:
        values = ((path, paths.get(self.body, path)) for path in self._edited)
        return tuple((path, value) for path, value in values if not same(value, paths.get(self.desired.body, path)))

    def put(self, path: Path, value: Any) -> None:
        """MISSING leaves the field out. The document stays as it is."""
        self.body = paths.with_value(self.body, path, value)
        self._edited[path] = None

    def is_shared(self, path: Path) -> bool:
        return any(paths.within(path, shared) or paths.within(shared, path) for shared in self.shared)

    def is_preserved(self, path: Path) -> bool:
        return any(paths.within(path, pattern) for pattern in self.preserved)

    def others(self, path: Path) -> list[Manager]:
        """Who holds the field, besides us."""
        ours = self.desired.policy.own_managers
        return [manager for manager in managed_fields.holders(self.live or {}, path) if manager.name not in ours]

    def leave_all(self, fields: Iterable[Field]) -> None:
        for path, manager in dict(fields).items():
            self.leave(path, manager)

    def leave(self, path: Path, to: str = "") -> None:
        """Make the write keep the live value."""
        holders = managed_fields.holders(self.live or {}, path)
        current = paths.get(self.live, path)
        others_hold_it = any(
            path in set(managed_fields.fields(m.tree)) - set(m.unstored) for m in holders if m.name != self.manager
        )
        if current is MISSING or (self.applies and others_hold_it):
            self.put(path, MISSING)
        else:  # leaving out a field that only we hold would remove it
            self.put(path, current)
            self.pinned = True
        self.shared.append(path)
        if to:
            self.left.append(Field(path, to))
