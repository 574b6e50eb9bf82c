"""The digest of a plan, by which a run knows the change that was reviewed.

It takes what was asked for and what that would replace, and nothing that the server or a chart makes of it: no status,
no allocated port, no value drawn at random.

No secret can be guessed from it. The change to something that exists counts together with its uid, which only its
readers know. Of something new, the secrets are masked.
"""

from __future__ import annotations

import hmac
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._base import paths
from .._base.objects import Object, dig
from .._base.paths import MISSING, Path
from .._cluster.client import Client
from .._cluster.errors import unless_refused
from .._engine import Item
from .._helm import inputs
from .._helm.hooks import events_of
from .._helm.releases import Release, ReleaseItem
from .._kube.fields import content, differences, leaves
from .._kube.kinds import NAMESPACES
from .._kube.masking import Redactor
from .context import StackContext
from .planning import StackPlan


def digest_of(context: StackContext, plan: StackPlan) -> str:
    parts = plan.parts
    redactor = Redactor(vaulted=context.task.context.vaulted)  # the task's own knows other things from run to run
    redactor.learn(item.body for item in parts.objects)
    redactor.learn_vaulted_objects(item.body for item in parts.objects if item.desired.document.origin.is_vaulted)
    rows = [[*_of_change(item), _declared(item, redactor)] for item in parts.objects if item.changed or item.troubled]
    rows += [_of_release(item, context) for item in parts.releases.values() if item.outcome.changed]
    for leaver in plan.leaving.leavers:
        shown = leaver.release.outcome.shown if leaver.release else leaver.items
        rows += [_of_change(item) for item in shown if item.changed and item.is_going]
        rows += [[leaver.entry.release]] if leaver.release and leaver.release.outcome.changed else []
    text = "\n".join(sorted(json.dumps(row, sort_keys=True) for row in rows))
    return hmac.new(_id_of_cluster(context.task.cluster.client).encode(), text.encode(), "sha256").hexdigest()[:32]


def _id_of_cluster(client: Client) -> str:
    with unless_refused():
        return str(dig(client.find(NAMESPACES.path(name="kube-system")), "metadata", "uid"))
    return ""


def _of_change(item: Item) -> list[Any]:
    before, after = item.before, None if item.is_going else item.written
    found = differences(content(before), content(after)) if before and after else ()
    replaced = {paths.render(one.path): None if one.old is MISSING else one.old for one in found}
    return [item.ref, item.change.act.value, dig(before, "metadata", "uid"), replaced]


def _declared(item: Item, redactor: Redactor) -> Any:
    if item.desired.policy.is_create_only(item.ref):  # its values may be drawn anew for each run
        return [item.body["metadata"], sorted(map(paths.render, leaves(item.body)))]
    return item.body if item.before else redactor.pair(None, item.body)[1]


def _of_release(item: ReleaseItem, context: StackContext) -> list[Any]:
    """Its chart and values stand for what it renders. The name of a new object or a hook may have a random part."""
    plan, chart, shown = item.outcome.plan, item.chart, item.outcome.shown
    is_repair = bool(plan and not plan.verb)
    unnamed = [one for one in shown if one.changed and not is_repair and (not one.before or events_of(one.body))]
    changes = {str(one.ref): _of_change(one) for one in shown if one.changed and one not in unnamed}
    uid = dig(plan.history[-1].metadata, "uid") if plan and plan.history else ""
    asked = ""
    if chart and not is_repair:
        values = chart.release.values if plan and plan.basis else _without_secrets(chart.release, shown, context)
        asked = inputs.digest(replace(chart.release, values=values), chart, 0)
    return [str(item.release), uid, asked, changes, sorted(one.ref.type for one in unnamed), plan and dict(plan.labels)]


def _without_secrets(release: Release, objects: list[Item], context: StackContext) -> Object:
    redactor = Redactor(vaulted=[*context.task.context.vaulted, *release.vaulted])
    redactor.learn_credentials([release.values])
    redactor.learn_what_secrets_got([release.values], [item.body for item in objects if item.body])
    return {paths.render(path): redactor.mask(str(value)) for path, value in _values_in(release.values)}


def _values_in(value: Any, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    if not (value and isinstance(value, (dict, list))):
        yield above, value
        return
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _values_in(child, (*above, step))
