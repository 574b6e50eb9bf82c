"""What a report needs to know of each part."""

from __future__ import annotations

from typing import NamedTuple

from .._base.objects import Ref
from .._engine import Action, Findings, Health, Item, Outcome, Section, Status
from .._helm.reporting import note_release, report_of
from .context import StackContext
from .leaving import Leaver, Leaving
from .passes import PartsPass
from .record import PartRecord


class PartReport(NamedTuple):
    name: str
    release: str  # as NAMESPACE/NAME; empty for manifests
    action: Action
    status: Status
    revision: int = 0


def note_parts(findings: Findings, context: StackContext, parts: PartsPass, leaving: Leaving) -> list[PartReport]:
    """In the order of the list, and then those that have left it."""
    findings.noun, findings.verb = "part", "deployed" if context.selected else "removed"
    findings.items, findings.units, findings.sections = [], [], []
    listed = {context.entry_of(part).key: part for part in context.selected}
    leavers = {leaver.entry.key: leaver for leaver in leaving.leavers}
    reports = []
    for entry in context.entries():
        part, leaver = listed.get(entry.key), leavers.get(entry.key)
        release = parts.releases.get(part) if part else leaver.release if leaver else None
        if part in parts.namespaces:
            findings.items.append(parts.namespaces[part])
            findings.sections.append(Section(entry.name, [parts.namespaces[part]]))
        if release:
            note_release(findings, release, entry.name)
            reports.append(PartReport(entry.name, entry.release, *report_of(release)[2:]))
        elif part or (leaver and (leaver.items or leaver.is_named)):
            items = [*(parts.manifests[part] if part else ()), *(leaver.items if leaver else ())]
            reports.append(_note_manifests(findings, entry, items, leaver if not part else None))
        elif not leaver and entry.name in context.stack.needs:
            reports.append(PartReport(entry.name, entry.release, Action.SKIPPED, Status.UNCHECKED))
        if leaver and leaver.claims:
            findings.sections.append(Section(entry.name, leaver.claims))
    findings.tally = "; ".join(f"{one.name} {one.action.value}" for one in reports)
    if not reports:
        findings.tally = f"There is no stack {context.stack.name} in {context.namespace}."
    return reports


def _note_manifests(findings: Findings, entry: PartRecord, items: list[Item], leaver: Leaver | None) -> PartReport:
    actions = {item.action for item in items if item.action is not Action.SKIPPED or item.troubled}
    if Action.FAILED in actions:
        action = Action.FAILED
    elif not any(item.changed for item in items):
        action = Action.UNCHANGED if actions <= {Action.UNCHANGED} else Action.SKIPPED
    elif leaver:
        action = Action.DELETED
    else:
        action = Action.CREATED if actions <= {Action.CREATED, Action.SKIPPED} else Action.UPDATED
    status = Status.worst_of(item.status for item in items if not item.outcome.held)
    is_troubled = status in (Status.FAILED, Status.PENDING)
    held = "" if is_troubled else next((one.outcome.held for one in items if one.outcome.held), "")
    unit = Item.standing_for(Ref("", "Part", "", entry.name))
    unit.outcome, unit.health = Outcome(action, held=held), Health(None, status)
    findings.units.append(unit)
    findings.items += items
    if findings.sections is not None:
        findings.sections.append(Section(entry.name, items))
    return PartReport(entry.name, entry.release, action, Status.UNCHECKED if held else status)


def kept_in(findings: Findings) -> list[tuple[Ref, str]]:
    """What was to go and stays, with the reason."""
    items = (*findings.items, *(item for section in findings.sections or () for item in section.items))
    rulings = {item.ref: item.change.ruling for item in items if item.change.ruling}
    return [(ref, ruling.why) for ref, ruling in rulings.items() if ruling.keep]
