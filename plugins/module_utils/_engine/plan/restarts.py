"""Makes changed Secrets and ConfigMaps reach the Pods that read them, whoever has changed them.

The workload's own metadata records a digest of each, as its Pods have it. Only when one differs does the Pod template
get a new mark. So the first digests restart nothing, and a change by another task or a run that breaks off is finished
by the next run that has the workload.
"""

from __future__ import annotations

import hashlib
import hmac
import json
from collections.abc import Collection
from typing import NamedTuple

from ..._base import marks
from ..._base.objects import Object, Ref, dig, noted
from ..._base.paths import MISSING
from ..._cluster.errors import ApiError
from ..._kube import pod_specs, reloader
from ..._kube.pod_specs import ROLLING, Use
from ..model import Change, Desired, Item
from ..policy import Restarts
from .draft import Draft
from .sources import KINDS, Sources

RECORD = ("metadata", "annotations", marks.CONFIG_ANNOTATION)
MARK = ("spec", "template", "metadata", "annotations", marks.RESTART_ANNOTATION)
_NO_DATA = "none"
_UNREADABLE = (
    "it is not restarted for changes to {}s that this user may not read. Let it get those, or set "
    "restart_on_change: false."
)


class Marks(NamedTuple):
    """What a workload is to carry. Each is empty if there is none."""

    record: str
    mark: str
    warnings: tuple[str, ...] = ()

    def are_on(self, workload: Object | None) -> bool:
        return (self.record, self.mark) == (dig(workload, *RECORD) or "", dig(workload, *MARK) or "")


def mark_for_restart(draft: Draft, sources: Sources, begun: Change | None) -> None:
    """A mark that is there stays whatever the options are, since dropping it would restart the Pods too.

    A chart's workload gets its marks after Helm's write, so that they are in no revision.
    """
    desired = draft.desired
    is_only_marks = desired.policy.restarts is Restarts.NEVER and not desired.document.whole
    if desired.earlier is not None or is_only_marks or not is_rolled(desired):
        return
    found = marks_for(sources, desired, draft.live, begun.before if begun else draft.live)
    draft.warnings += found.warnings
    for path, value in ((RECORD, found.record), (MARK, found.mark)):
        if value or dig(draft.body, *path):  # an export has those of its day
            draft.put(path, value or MISSING)


def is_rolled(desired: Desired) -> bool:
    return desired.ref.type in ROLLING and bool(pod_specs.template_of(desired.body))


def marks_for(sources: Sources, desired: Desired, live: Object | None, running: Object | None) -> Marks:
    """`running` is the workload as its Pods have it; None if they are new anyway."""
    mark, recorded = dig(live, *MARK) or "", recorded_on(live)
    if desired.policy.restarts is Restarts.NEVER:
        return Marks("", mark)
    now: Object = {}
    known = dict(recorded)
    warnings = []
    for ref, uses in read_by(desired).items():
        source, own = sources.now(ref), sources.own(ref)
        if isinstance(source, ApiError):
            warnings.append(_UNREADABLE.format(ref.kind))
        elif not any(reloader.covers(workload, ref, source) for workload in (desired.body, live) if workload):
            declared = own.body if own and desired.policy.restarts is Restarts.OWN_VOLUMES else None
            now |= digests(source, uses, declared)
            known |= _as_before(own, uses, declared, recorded) if own and own.changed else {}
    if running and any(known.get(name, digest) != digest for name, digest in now.items()):
        # From the mark before this run, so that a write that is tried twice gives one rollout.
        mark = hashlib.sha256(json.dumps([dig(running, *MARK), now], sort_keys=True).encode()).hexdigest()[:16]
    if not now.items() <= recorded.items():
        in_use = {_entry(use) for obj in (live, desired.body) for use in pod_specs.uses(obj, desired.ref.namespace)}
        recorded = {**{name: digest for name, digest in recorded.items() if name in in_use}, **now}
    record = json.dumps(recorded, sort_keys=True, separators=(",", ":")) if recorded else ""
    return Marks(record, mark, tuple(dict.fromkeys(warnings)))


def _as_before(own: Item, uses: list[Use], declared: Object | None, recorded: Object) -> Object:
    """For an object that this run has changed. A Pod may have started with any value that it has had.

    They are keyed as the present ones are, so that being created anew with the same data is no change.
    """
    rekeyed = own.before and {**own.before, "metadata": dig(own.live, "metadata")}
    then = digests(own.before, uses, declared)
    before, now = digests(rekeyed, uses, declared), digests(own.live, uses, declared)
    is_news = {name: recorded.get(name, then[name]) == then[name] or before[name] != now.get(name) for name in before}
    return {name: digest for name, digest in before.items() if is_news[name]}


def read_by(desired: Desired) -> dict[Ref, list[Use]]:
    """The Secrets and ConfigMaps whose change restarts a workload."""
    if desired.ref.type not in ROLLING or desired.policy.restarts is Restarts.NEVER:
        return {}
    found = by_source(desired.body, desired.ref.namespace)
    if desired.policy.restarts is Restarts.OWN_VOLUMES:
        return found
    return {ref: uses for ref, uses in found.items() if any(use.is_read_once for use in uses)}


def by_source(workload: Object, namespace: str) -> dict[Ref, list[Use]]:
    found: dict[Ref, list[Use]] = {}
    for use in pod_specs.uses(workload, namespace):
        if use.ref.kind in KINDS:
            found.setdefault(use.ref, []).append(use)
    return found


def digests(source: Object | None, uses: list[Use], declared: Object | None = None) -> Object:
    """Of each key that is read once. With what a task has `declared`, also one of all that is read of that.

    There are none while something is missing that a Pod needs to start. A restart would then stop what runs.
    """
    data, ref = pod_specs.data_of(source), uses[0].ref
    if is_lacking(source, uses):
        return {}
    found = {}
    for use in (use for use in uses if use.is_read_once):
        read = _among(data, [use.key])
        found[_entry(use)] = _digest(source, read) if read else _NO_DATA
    if declared is not None:
        given, read = pod_specs.data_of(declared), _among(data, {use.key for use in uses})
        found[f"{ref.kind}/{ref.name}"] = _digest(source, {key: read[key] for key in read if given.get(key)})
    return found


def changes(before: Object | None, after: Object | None, uses: list[Use]) -> set[str]:
    """The entries of a record that differ between two states of an object."""
    old = digests(before and {**before, "metadata": dig(after, "metadata")}, uses)
    return {name for name, digest in digests(after, uses).items() if old.get(name, digest) != digest}


def is_lacking(source: Object | None, uses: list[Use]) -> bool:
    """Whether something is missing that a Pod needs to start."""
    data = pod_specs.data_of(source)
    return any(not use.is_optional and (source is None or (use.key and use.key not in data)) for use in uses)


def _among(data: Object, keys: Collection[str]) -> Object:
    """An empty key stands for all."""
    return data if "" in keys else {key: data[key] for key in keys if key in data}


def _digest(source: Object | None, data: Object) -> str:
    """It is keyed with the uid, which only the object's readers can know."""
    key, text = str(dig(source, "metadata", "uid")), json.dumps(data, sort_keys=True)
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()[:16]


def _entry(use: Use) -> str:
    return f"{use.ref.kind}/{use.ref.name}/{use.key or '*'}"


def recorded_on(workload: Object | None) -> Object:
    return noted(workload, *RECORD)
