"""Remembers the Jobs of a revision that were not seen to succeed, since a Job may be gone by the next run."""

from __future__ import annotations

import json
from collections.abc import Iterable

from .._base.marks import JOBS_ANNOTATION
from .._base.objects import Object, condition, dig, is_true, noted
from .._base.words import some
from .._cluster.client import Client
from .._engine import Item
from .._kube.kinds import JOB
from .._kube.pod_specs import has_failed
from . import revisions
from .context import ReleaseContext
from .revisions import Revision

_FAILED, _UNSEEN = "failed", "unseen"


def deletes_itself(item: Item) -> bool:
    return item.ref.type == JOB and dig(item.body, "spec", "ttlSecondsAfterFinished") is not None


def remember(client: Client, revision: Revision, items: Iterable[Item]) -> Revision:
    """It writes only if there is news."""
    recorded = _recorded(revision)
    known = dict(recorded)
    for item in items:
        if item.ref.type != JOB or not (item.live or item.changed):
            continue
        if item.live and has_failed(item.live):
            known[_key(item)] = _FAILED
        elif not is_true(condition(item.live or {}, "Complete")):
            known[_key(item)] = _UNSEEN
        else:
            known.pop(_key(item), None)
    if known == recorded:
        return revision
    text = json.dumps(known, sort_keys=True) if known else None
    return revisions.amend(client, revision, {"annotations": {JOBS_ANNOTATION: text}})


def any_failed(revision: Revision) -> bool:
    return _FAILED in _recorded(revision).values()


def to_run_again(context: ReleaseContext, revision: Revision, gone: list[Item]) -> list[Item]:
    """Of the Jobs that are gone, those that had failed. The others were cleaned away, as is usual."""
    recorded, release = _recorded(revision), context.release
    unseen = [str(item.ref) for item in gone if recorded.get(_key(item)) == _UNSEEN]
    if unseen:
        context.warn(
            f"Release {release}: {some(unseen)} is gone, and no task saw it end, so it may have failed. "
            "Look at what it was to do. To end this warning: kubectl annotate --namespace "
            f"{release.namespace} {revision.store.kind.lower()} {revision.metadata['name']} {JOBS_ANNOTATION}-"
        )
    return [item for item in gone if recorded.get(_key(item)) == _FAILED]


def _key(item: Item) -> str:
    return f"{item.ref.namespace}/{item.ref.name}"


def _recorded(revision: Revision) -> Object:
    return noted(revision.metadata, "annotations", JOBS_ANNOTATION)
