"""Judges the pass that has planned a stack: which of its refusals the real run would meet too.

A dry run sees nothing of the parts before it. So a refusal that those may cure is passed over, and the plan says so.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from .._base.reasons import Reason
from .._engine import SLOW, Act, Action, Cause, Change, Item, Node, Rehearse, State, Trial, examine, is_an_update
from .._helm.passes import ReleasePass
from .._helm.rehearsal import may_be_cured, refusals_in, rehearsed
from .._helm.releases import ReleaseItem, ReleaseOutcome
from .._kube.kinds import WORKLOADS
from .passes import PartsPass, objects_of

_OF_WHAT_IS_LACKING = (Reason.NOT_SERVED, Reason.MISSING)


def rehearse(parts: PartsPass, releases: ReleasePass) -> dict[Any, tuple[Cause, ...]]:
    """The causes, by the subject of their node."""
    task, rehearsal = parts.task, parts.task.options.rehearsal
    objects = [*parts.objects, *(one for item in parts.releases.values() for one in rehearsed(item.outcome))]
    is_asked = rehearsal is Rehearse.ALWAYS
    is_due = is_asked or (rehearsal is Rehearse.UPDATES and is_an_update(objects))
    trial = examine(task.cluster, objects, is_asked) if is_due else Trial(task.cluster, [], False)
    for item in parts.objects if is_asked else ():
        item.warnings += tuple(dict.fromkeys(trial.doubts.get(item, ())))

    @functools.cache
    def before(needs: frozenset[Node]) -> tuple[list[Item], bool]:
        """The objects that go first, and whether a release does whose objects are not known."""
        nodes = set(needs).union(*(node.predecessors() for node in needs))
        is_blind = any(isinstance(node.subject, ReleaseItem) and node.state is State.REFUSED for node in nodes)
        return [item for node in nodes for item in objects_of(node) if item.changed], is_blind

    refusals, assumed = {}, {}
    for node in parts.graph:
        subject, is_refused = node.subject, node.state is State.REFUSED
        if isinstance(subject, ReleaseItem):
            causes = (
                subject.outcome.causes
                if is_refused
                else refusals_in(trial, releases.contexts[subject], subject.outcome)
            )
        else:
            causes = subject.causes if is_refused else tuple(trial.refusals.get(subject, ()))
        if not causes:
            continue
        earlier, is_blind = before(frozenset(node.needs))
        if node.stage >= SLOW:  # all objects that nothing holds go before a release
            earlier = [*earlier, *(one.subject for one in parts.graph if _goes_at_once(one))]
        sure = [cause for cause in causes if not (cause.is_denied and (earlier or is_blind))]
        is_unsure = is_blind and any(cause.reason in _OF_WHAT_IS_LACKING for cause in causes)
        if isinstance(subject, ReleaseItem):
            is_unsure |= may_be_cured(subject.outcome._replace(causes=causes), earlier, is_blind)
        if sure and not is_unsure:
            refusals[subject] = tuple(sure)
        elif is_refused and isinstance(subject, ReleaseItem):
            _assume_release(subject)
        elif is_refused:
            assumed[subject] = _assumed(subject)
    parts.replace_items(assumed)
    return refusals


def stops_a_run(parts: PartsPass, refusals: Mapping[Any, tuple[Cause, ...]]) -> bool:
    """A webhook may be about to answer, and an operator that is starting may bring a kind. A run can wait for those."""
    causes = [cause for found in refusals.values() for cause in found]
    if not causes or parts.task.options.rehearsal is Rehearse.NO:
        return False
    if any(cause.fatal for cause in causes):
        return True
    workloads = [item for item in parts.everything if item.ref.type in WORKLOADS and item.before]
    return any(cause.reason is Reason.NOT_SERVED for cause in causes) and parts.task.is_ready(workloads)


def _goes_at_once(node: Node) -> bool:
    return isinstance(node.subject, Item) and node.subject.changed and not node.needs


def _assumed(item: Item) -> Item:
    live, note = item.outcome.live, "not tried on the server: it is refused until the parts before it are there"
    change = Change(Act.UPDATE if live else Act.CREATE, live, {**(live or {}), **item.body}, note=note, is_tried=False)
    return Item(item.desired).settled(change)


def _assume_release(item: ReleaseItem) -> None:
    outcome = item.outcome
    item.warnings.append(
        f"Release {item.release} cannot be planned until the parts before it are there, so its objects are not listed. "
        f"As things are: {outcome.causes[-1].text}"
    )
    item.outcome = ReleaseOutcome(Action.UPDATED if outcome.revision else Action.CREATED, revision=outcome.revision)
