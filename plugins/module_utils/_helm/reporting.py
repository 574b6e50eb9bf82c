"""What a report needs to know of each release."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .._base.objects import Ref
from .._engine import Action, Field, Findings, Health, Item, Outcome, Section, Status
from .releases import ReleaseItem


class ReleaseReport(NamedTuple):
    name: str
    namespace: str
    action: Action
    status: Status
    revision: int


def note_release(findings: Findings, item: ReleaseItem, name: str) -> None:
    """`name` begins its lines in the plan."""
    outcome, plan, unit = item.outcome, item.outcome.plan, _as_unit(item)
    findings.units.append(unit)
    findings.items += [unit] if unit.causes else []
    findings.items += [*(plan.crds.due if plan and outcome.action is not Action.FAILED else ()), *outcome.items]
    findings.warnings += item.warnings
    findings.drifted.update(ref for ref, _field in drift_in([item]))
    if plan and outcome.changed and outcome.action is not Action.FAILED and findings.sections is not None:
        findings.sections.append(Section(name, outcome.shown, plan.heads, not item.release.reveal_values))


def drift_in(items: Iterable[ReleaseItem]) -> list[tuple[Ref, Field]]:
    return [found for item in items if item.outcome.plan for found in item.outcome.plan.drift]


def _as_unit(item: ReleaseItem) -> Item:
    """A report counts releases as it does objects, and lists one that was not written among them."""
    outcome, unit = item.outcome, Item.standing_for(item.ref, "helm.sh/v3")
    if outcome.blocker:
        causes = outcome.blocker.causes or outcome.causes
        unit.outcome = Outcome(Action.SKIPPED, causes=causes, held=outcome.causes[0].text)
    elif outcome.is_done:
        unit.outcome, unit.health = Outcome(outcome.action), Health(None, item.status, causes=outcome.causes)
    else:
        unit.outcome = Outcome(outcome.action, is_sent=outcome.was_sent, causes=outcome.causes)
        unit.health = Health(None, item.status)
    return unit


def report_of(item: ReleaseItem) -> ReleaseReport:
    action = item.outcome.action or Action.SKIPPED
    return ReleaseReport(item.release.name, item.release.namespace, action, item.status, item.outcome.revision)
