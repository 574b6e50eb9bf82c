"""Makes changed Secrets and ConfigMaps reach the Pods that read them, or says that they have not.

The workload's own metadata records a digest of each, as its Pods have it. Only when one differs does the Pod template
get a new mark. So the first digests restart nothing, and a run that breaks off is finished by the next.
"""

from __future__ import annotations

import hashlib
import hmac
import json

from ..._base import marks, paths
from ..._base.objects import Object, Ref, dig
from ..._base.words import some
from .. import templates
from ..model import Action, Item
from ..send.draft import Draft
from ..templates import ROLLING, Use

_RECORD = ("metadata", "annotations", marks.CONFIG_ANNOTATION)
_MARK = ("spec", "template", "metadata", "annotations", marks.RESTART_ANNOTATION)
_SETTLED = (Action.CREATED, Action.UPDATED, Action.UNCHANGED)


class Configuration:
    def __init__(self, items: list[Item], restarts: bool) -> None:
        self._items, self._restarts = items, restarts
        self._sources = {item.ref: item for item in items if item.ref.type in ("Secret", "ConfigMap")}

    def mark(self, item: Item, draft: Draft) -> None:
        """A mark that is there stays whatever the options are, since dropping it would restart the Pods too."""
        if item.ref.type not in ROLLING or not templates.template_of(draft.body):
            return
        mark = dig(draft.live, *_MARK)
        if self._restarts and not _is_reloaders(draft.body, draft.live):
            keys, recorded = self._keys_read(draft.body, item.ref), _recorded(draft.live)
            settled = {ref: self._sources[ref] for ref in keys if self._sources[ref].action in _SETTLED}
            now = {_name(ref): _digest(source, keys[ref]) for ref, source in settled.items()}
            is_behind = any(recorded.get(name, digest) != digest for name, digest in now.items())
            if draft.live and (is_behind or any(_has_changed(settled[ref], keys[ref]) for ref in settled)):
                # From the mark before this run, so that a write that is tried twice gives one rollout.
                text = json.dumps([dig(item.before, *_MARK), now], sort_keys=True)
                mark = hashlib.sha256(text.encode()).hexdigest()[:16]
            record = {name: recorded[name] for name in map(_name, keys) if name in recorded}
            record.update(now)
            if record:
                paths.put(draft.body, _RECORD, json.dumps(record, sort_keys=True, separators=(",", ":")))
        if mark:
            paths.put(draft.body, _MARK, mark)

    def warn_of_old_pods(self) -> None:
        """After the writes."""
        changed = {ref: source for ref, source in self._sources.items() if source.action is Action.UPDATED}
        if not changed:
            return
        for item in self._items:
            if item.ref.type not in ROLLING or item.action not in (Action.UPDATED, Action.UNCHANGED):
                continue
            if templates.is_restarted(item) or dig(item.before, "spec", "replicas") == 0 or _is_reloaders(item.live):
                continue
            read = (use for use in templates.uses(item.live, item.ref.namespace) if use.is_read_once)
            old = {str(use.ref): None for use in read if use.ref in changed and _has_changed(changed[use.ref], [use])}
            if old:
                option = "" if self._restarts else " With restart_on_change: true, later changes restart them."
                item.warn(
                    f"its Pods keep the old data of {some(old)}, which they read only when they start. Restart them "
                    f"with kubectl rollout restart.{option}"
                )

    def _keys_read(self, workload: Object, ref: Ref) -> dict[Ref, list[Use]]:
        found: dict[Ref, list[Use]] = {}
        for use in templates.uses(workload, ref.namespace):
            if use.ref in self._sources:
                found.setdefault(use.ref, []).append(use)
        return found


def _is_reloaders(*workloads: Object | None) -> bool:
    """Whether Stakater's Reloader is asked to restart it."""
    for workload in workloads:
        for part in (workload, templates.template_of(workload)):
            keys = dig(part, "metadata", "annotations") or ()
            if any(key.partition("/")[0].endswith("reloader.stakater.com") for key in keys):
                return True
    return False


def _read(source: Object | None, uses: list[Use]) -> Object:
    """A use without a key reads them all."""
    keys = {use.key for use in uses}
    return {key: value for key, value in templates.data_of(source).items() if "" in keys or key in keys}


def _has_changed(source: Item, uses: list[Use]) -> bool:
    return source.changed and _read(source.before, uses) != _read(source.written, uses)


def _digest(source: Item, uses: list[Use]) -> str:
    """Of the keys that the task gives a value. It is keyed with the uid, which only the object's readers can know."""
    declared = templates.data_of(source.document.body)
    data = {name: value for name, value in _read(source.live, uses).items() if declared.get(name)}
    key, text = str(dig(source.live, "metadata", "uid")), json.dumps(data, sort_keys=True)
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()[:16]


def _name(ref: Ref) -> str:
    return f"{ref.kind}/{ref.name}"


def _recorded(workload: Object | None) -> Object:
    try:
        return dict(json.loads(dig(workload, *_RECORD)))
    except (TypeError, ValueError):
        return {}
