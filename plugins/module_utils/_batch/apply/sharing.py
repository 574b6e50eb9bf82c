"""Turns a document into the body that is sent, given what others hold of the live object."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..._base import paths
from ..._base.objects import Object, Ref, clone, dig, same
from ..._base.paths import MISSING, Path
from ..model import Field, Item
from ..options import WriteOptions
from ..plan import marks, ownership
from . import takeover
from .shared_fields import Rule, Share, rules_with

Autoscaler = Callable[[Item, Object], str]  # names the HPA that governs a live object, if any


@dataclass
class Draft:
    body: Object
    live: Object | None
    whole: bool
    manager: str
    pinned: bool = False  # the body holds values of the live object, and is right only for that version of it
    shared: list[Path] = field(default_factory=list)  # holding these or not is no reason to write
    preserved: list[Path] = field(default_factory=list)  # conflicts at or below these are theirs
    left: list[Field] = field(default_factory=list)

    def is_shared(self, path: Path) -> bool:
        return any(paths.within(path, shared) or paths.within(shared, path) for shared in self.shared)

    def leave(self, path: Path, to: str = "") -> None:
        """Make the write keep the live value."""
        holders = ownership.holders(self.live or {}, path)
        current = paths.get(self.live, path)
        others_hold_it = any(path in set(ownership.fields(m.tree)) for m in holders if m.name != self.manager)
        if current is MISSING or (self.whole and others_hold_it):
            paths.remove(self.body, path)
        else:  # leaving out a field that only we hold would remove it
            paths.put(self.body, path, clone(current))
            self.pinned = True
        self.shared.append(path)
        if to:
            self.left.append(Field(path, to))


class Sharing:
    def __init__(self, options: WriteOptions, autoscaler: Autoscaler, set_id: str) -> None:
        self._options, self._autoscaler, self._set_id = options, autoscaler, set_id
        self._rules = rules_with(options.preserve)
        self._by_type: dict[str, list[Rule]] = {}

    def draft(self, item: Item, live: Object | None) -> Draft:
        whole = item.document.whole and not self._options.replace
        manager = self._options.manager if item.document.whole else self._options.patch_manager
        draft = Draft(clone(item.document.body), live, whole, manager)
        if self._options.replace and live:
            _keep_controller_metadata(draft.body, live)
        if self._set_id and item.document.whole:  # what we only patch is not ours to prune
            paths.put(draft.body, ("metadata", "labels", marks.SET_LABEL), self._set_id)
        lists = _SharedLists(draft)
        for rule in self._rules_for(item.ref):
            if rule.share is Share.PRESERVED:
                draft.preserved.append(rule.path)
            if rule.share in (Share.MERGE, Share.PRESERVED):
                lists.merge(rule)
            elif rule.share is Share.AUTOSCALED:
                self._autoscaled(draft, item, rule.path)
            for path in list(paths.expand(draft.body, rule.path)):
                if not draft.is_shared(path) and rule.when(paths.get(draft.body, path), draft.body):
                    self._share_value(draft, rule.share, path, lists)
        lists.record()
        return draft

    def _rules_for(self, ref: Ref) -> list[Rule]:
        if ref.type not in self._by_type:
            self._by_type[ref.type] = [rule for rule in self._rules if rule.kind == "*" or ref.is_a(rule.kind)]
        return [rule for rule in self._by_type[ref.type] if rule.name in ("", ref.name)]

    def _others(self, draft: Draft, path: Path) -> list[ownership.Manager]:
        ours = (self._options.manager, self._options.patch_manager)
        return [manager for manager in ownership.holders(draft.live or {}, path) if manager.name not in ours]

    def _share_value(self, draft: Draft, share: Share, path: Path, lists: _SharedLists) -> None:
        declared, current = paths.get(draft.body, path), paths.get(draft.live, path)
        others = self._others(draft, path)
        if share is Share.NEVER_SENT:
            if current in (MISSING, None) or draft.whole:
                paths.remove(draft.body, path)
                if others and current is not MISSING:
                    draft.left.append(Field(path, others[0].name))
            else:
                draft.leave(path, others[0].name if others else "")
            return
        if share is Share.CONTROLLERS:
            new_to_us = all(manager.name != draft.manager for manager in ownership.managers(draft.live))
            others = [
                m for m in others if not (m.is_kubectl or (new_to_us and declared and takeover.is_predecessor(m, "")))
            ]
        elif share is not Share.PRESERVED or isinstance(declared, dict):
            return
        elif lists.was_changed_inside_a_list(path, declared) and not others:
            draft.leave(path, "whoever changed it")
        if others and declared is not None and current is not MISSING and not same(declared, current):
            draft.leave(path, others[0].name)

    def _autoscaled(self, draft: Draft, item: Item, path: Path) -> None:
        declared, current = paths.get(draft.body, path), paths.get(draft.live, path)
        if draft.live is None or current is MISSING or declared == 0 or draft.is_shared(path):
            return  # scaling to zero switches an autoscaler off
        ours = any(manager.name == draft.manager for manager in ownership.holders(draft.live, path))
        if declared is MISSING and not (ours and draft.whole):
            return
        if declared == current and ours:
            return
        if autoscaler := self._autoscaler(item, draft.live):
            draft.leave(path, autoscaler if declared not in (MISSING, current) else "")


def _keep_controller_metadata(body: Object, live: Object) -> None:
    """A PUT without these would lift a claim's protection, and they would be back for the next run to remove."""
    if live["metadata"].get("finalizers"):
        body["metadata"].setdefault("finalizers", live["metadata"]["finalizers"])
    for manager in ownership.managers(live):
        for path in ownership.fields(manager.tree) if manager.name == "kube-controller-manager" else ():
            if path[:2] == ("metadata", "annotations") and len(path) == 3 and paths.get(body, path) is MISSING:
                paths.put(body, path, paths.get(live, path))


class _SharedLists:
    """managedFields cannot say who added an entry to an atomic list, so an annotation records which were ours."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._place = ("metadata", "annotations", marks.entries_annotation(draft.manager))
        self._record = _read_record(dig(draft.live, *self._place))
        self._touched = False

    def merge(self, rule: Rule) -> None:
        draft = self._draft
        recorded = (path for path in paths.expand(draft.live, rule.path) if paths.render(path) in self._record)
        dropped = [path for path in recorded if isinstance(paths.get(draft.live, path), list)]
        for path in dict.fromkeys([*paths.expand(draft.body, rule.path), *(dropped if draft.whole else ())]):
            declared = paths.get(draft.body, path)
            if not draft.is_shared(path) and (declared is MISSING or isinstance(declared, list)):
                self._merge(path, [] if declared is MISSING else declared, rule.keys)

    def _merge(self, path: Path, declared: list[Any], keys: tuple[str, ...]) -> None:
        draft, name = self._draft, paths.render(path)
        current = paths.get(draft.live, path)
        current = current if isinstance(current, list) else []
        if _is_keyed(draft.live, path):
            return  # the server merges it entry by entry
        wanted = {_identity(entry, keys): entry for entry in declared}
        earlier = self._record.get(name, [])
        self._record[name], self._touched = list(wanted), True
        theirs = [e for e in current if _identity(e, keys) not in wanted and _identity(e, keys) not in earlier]
        merged = [
            entry if entry in theirs else wanted.pop(_identity(entry, keys))
            for entry in current
            if entry in theirs or _identity(entry, keys) in wanted
        ]
        merged = [*merged, *wanted.values()] if theirs else declared
        holder = next((m.name for m in ownership.holders(draft.live or {}, path) if m.name != draft.manager), "")
        if theirs:
            draft.left.append(Field(path, holder or "whoever added entries"))
        if current and holder and same(merged, current):
            draft.leave(path)
        else:
            paths.put(draft.body, path, merged)
            draft.shared.append(path)
            draft.pinned = draft.live is not None

    def was_changed_inside_a_list(self, path: Path, declared: Any) -> bool:
        """Once we write an atomic list, we hold their values in it too. So what we declared is recorded."""
        live, name = self._draft.live, paths.render(path)
        entry = next((index for index, step in enumerate(path) if not isinstance(step, str)), None)
        if entry is None or (live and name not in self._record and _is_keyed(live, path[:entry])):
            return False
        earlier, current = self._record.get(name), paths.get(live, path)
        self._record[name], self._touched = [_identity(declared, ())], True
        return bool(earlier) and current not in (MISSING, declared) and [_identity(current, ())] != earlier

    def record(self) -> None:
        if self._touched:
            paths.put(self._draft.body, self._place, json.dumps(self._record, sort_keys=True, separators=(",", ":")))


def _is_keyed(live: Object | None, path: Path) -> bool:
    held = (leaf for manager in ownership.holders(live or {}, path) for leaf in ownership.fields(manager.tree))
    return any(len(leaf) > len(path) and paths.within(leaf, path) for leaf in held)


def _identity(entry: Any, keys: tuple[str, ...]) -> str:
    """An entry without keys is known by a digest, since it may be long or secret."""
    if keys and isinstance(entry, dict) and all(key in entry for key in keys):
        return "/".join(str(entry[key]) for key in keys)
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:12]


def _read_record(text: Any) -> dict[str, list[str]]:
    try:
        return {path: list(names) for path, names in json.loads(text).items()}
    except (TypeError, ValueError, AttributeError):
        return {}  # with no record, every entry that we do not declare is someone else's
