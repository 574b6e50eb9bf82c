"""The two sides of each Change and the fields in which they differ, with their values as they may be shown."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from ..._base import paths
from ..._base.credential_words import MASK
from ..._base.objects import Object, clone, dig, entries, ref_of
from ..._base.paths import MISSING, Path
from ..._base.yaml_writer import dump
from ..._kube.fields import FREE_MAPS, Difference, content, differences, removed
from ..._kube.kinds import CRD
from ..._kube.masking import Redactor
from ..._kube.secrets import LAST_APPLIED, is_sensitive, with_texts
from ..model import Act, Action, Item
from ..options import Context, Options
from ..read import cleaning

_LAST_APPLIED = ("metadata", "annotations", LAST_APPLIED)
_HINT = " (reveal_values: true shows its objects line by line)"


class Changes:
    """For one report. It is the one renderer: plans, diffs and patches all get their values here."""

    def __init__(self, items: list[Item], context: Context, options: Options, redactor: Redactor) -> None:
        self._items, self._context, self._options, self._unprepared = items, context, options, redactor
        self._known: dict[Item, list[Difference]] = {}

    @functools.cached_property
    def _redactor(self) -> Redactor:
        """A value that is a secret in one object is one in all. Unchanged objects add only their Secrets to that."""
        sides = [side for item in self._items if item.changed for side in self.sides(item) if side]
        self._unprepared.learn([*sides, *(item.live for item in self._items)])
        self._unprepared.learn_credentials(side for side in sides if not is_sensitive(side))
        return self._unprepared

    def of(self, item: Item) -> list[Difference]:
        if item not in self._known:
            is_update = item.action is Action.UPDATED and item.before and item.written
            self._known[item] = self.between(item, *self.sides(item)) if is_update else []
        return self._known[item]

    def between(self, item: Item, before: Object, after: Object) -> list[Difference]:
        if self._context.hides_values or item.desired.policy.hides_values:
            return list(differences(before, after, (_blank(before), _blank(after))))
        return list(differences(before, after, self._redactor.pair(before, after, not self._context.diff)))

    def sides(self, item: Item) -> tuple[Object, Object]:
        before = content(item.before) if item.before else {}
        after = content(item.written) if item.written and not item.is_going else {}
        if before and after and not dig(item.written, "metadata", "uid"):
            after = _with_defaults(after, before)  # it was not tried on the server
        before, after = (
            self.without_hidden(paths.with_value(side, _LAST_APPLIED, MISSING)) for side in (before, after)
        )
        if item.change.act is Act.RECREATE:
            before, after = clone(before), clone(after)
            for side in filter(None, (before, after)):
                cleaning.drop_generated(side)
        return before, after

    def removed(self, item: Item) -> list[str]:
        """The fields that it loses."""
        if item.action is not Action.UPDATED or not item.before or not item.written:
            return []
        before = content(item.before)
        if item.change.act is Act.RECREATE:
            cleaning.drop_generated(before := clone(before))
        gone = [path for path in removed(before, content(item.written)) if path[-1] != LAST_APPLIED]
        if not dig(item.written, "metadata", "uid"):  # not tried on the server, so it lacks the server's defaults
            gone = [path for path in gone if len(path) > 1 and path[-2] in FREE_MAPS]
        return list(map(paths.render, gone))

    def diff_of_successor(self, item: Item, predecessor: Item) -> Object:
        before, after = self._redactor.pair(self.sides(predecessor)[0], self.sides(item)[1])
        return {
            "before_header": f"{predecessor.ref} (pruned)",
            "after_header": f"{item.ref} (created)",
            "before": before,
            "after": after,
        }

    def diff(self, item: Item) -> Object:
        """Both sides whole. What is pruned has no document that could tell whether it was vaulted."""
        names_only = item.is_going and not item.body
        names_only = names_only and (item.action is Action.PRUNED or item.desired.earlier is not None)
        before, after = self._redactor.pair(*self.sides(item), names_only=names_only)
        headers = {"before_header": str(item.ref), "after_header": f"{item.ref} ({item.change.act.value})"}
        if item.desired.earlier is None:
            return {**headers, "before": before, "after": after}
        return {**headers, "before": _as_text(before), "after": _as_text(after)}

    def outline(self, title: str, items: list[Item], heads: tuple[Object, Object]) -> Object:
        """In place of the diffs of objects whose values are secret: the names of what changes."""
        before, after = [], []
        for item in items:
            fields = ", ".join(paths.render(difference.path) for difference in self.of(item))
            before += [str(item.ref)] if item.before else []
            after += [] if item.is_going else [f"{item.ref}: {fields} changed" if fields else str(item.ref)]
        sides = ({**head, "objects": listed} if head or listed else {} for head, listed in zip(heads, (before, after)))
        return {"before_header": title, "after_header": title + _HINT, **dict(zip(("before", "after"), sides))}

    def whole(self, item: Item) -> Object:
        """For a playbook to read. After a delete it is the server's reply, as in kubernetes.core."""
        obj = (item.written if item.is_going and item.changed else item.live) or {}
        if "metadata" not in obj:
            return obj
        return self.without_hidden(self._unprepared.for_result(obj, self._options.reveal_secrets))

    def without_hidden(self, obj: Object) -> Object:
        """Higher indexes first, so that each index means what it meant in the whole list."""
        for path in sorted(self._options.hidden_fields, key=_indexes, reverse=True):
            obj = paths.with_value(obj, path, MISSING)
        return obj


def _indexes(path: Path) -> list[int]:
    return [step if isinstance(step, int) else -1 for step in path]


def _with_defaults(declared: Any, live: Any, field: str = "") -> Any:
    """What the live object has besides is taken for the server's own, except in maps whose keys are the user's."""
    if isinstance(declared, dict) and isinstance(live, dict) and field not in FREE_MAPS:
        return {**live, **{key: _with_defaults(value, live.get(key), key) for key, value in declared.items()}}
    if isinstance(declared, list) and isinstance(live, list) and len(declared) == len(live):
        return list(map(_with_defaults, declared, live))
    return declared


def _blank(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _blank(child) for key, child in value.items()}
    return list(map(_blank, value)) if isinstance(value, list) else MASK


def _as_text(obj: Object) -> str:
    if obj and ref_of(obj).type == CRD:
        obj = _without_prose(obj)
    return dump(with_texts(obj, _in_lines)) if obj else ""


def _in_lines(text: str) -> str:
    """YAML puts a text on one line if it has a tab, or a space at the end of a line."""
    return "\n".join(line.rstrip().expandtabs(4) for line in text.split("\n")) if "\n" in text else text


def _without_prose(crd: Object) -> Object:
    """A schema runs to thousands of lines. Its fields are listed, and a digest stands for all the rest."""
    shown = clone(crd)
    for version in entries(shown, "spec", "versions"):
        schema = version.get("schema") or {}
        digest = hashlib.sha256(json.dumps(schema, sort_keys=True).encode()).hexdigest()[:12]
        version["schema"] = {"digest": digest, "fields": sorted(_fields(schema.get("openAPIV3Schema"), ""))}
    return shown


def _fields(schema: Any, above: str) -> Iterator[str]:
    if isinstance(schema, dict):
        for name, child in (schema.get("properties") or {}).items():
            yield from list(_fields(child, f"{above}{name}.")) or [f"{above}{name}"]
        yield from _fields(schema.get("items"), f"{above.rstrip('.')}[].")
