"""What a person reads when a task is red. Ansible prints all of it, so everything here is capped."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..._base.reasons import Reason
from ..._base.words import count, some
from ..explain.grouping import CauseGroup, group_causes
from ..explain.sas_operator import RETRY_BY_HAND
from ..model import Act, Action, Cause, Item, Status

MOST_OBJECTS = 10  # beyond that, `objects` has one example for each of the first causes
MOST_CAUSES = 20
USUAL_LIMIT = "wait_timeout"
_FULL_CAUSES = 4  # with next step and log; the others get one line
_NAMES = 3
_STEP = 2000  # a next step may quote the cluster, and may hold a command that must stay whole

Groups = list[CauseGroup]
Shorten = Callable[[str, int], str]


def ranked(troubled: list[Item], timed_out: bool) -> Groups:
    """When something failed for good, that ended the task; what was merely still starting is no cause."""
    groups = group_causes(troubled, fatal_first=not timed_out)
    if timed_out:
        return groups
    return [group for group in groups if not group.cause.vague] or groups


def naming(limit: str, retry: str, groups: Groups) -> Groups:
    """A next step that says to wait longer must name the limit that has ended this wait."""
    named = []
    for cause, members in groups:
        step = cause.next_step.replace(USUAL_LIMIT, limit).replace(RETRY_BY_HAND, retry or RETRY_BY_HAND)
        named.append(CauseGroup(replace(cause, next_step=step), members))
    return named


def examples(troubled: list[Item], groups: Groups) -> list[Item]:
    if len(troubled) <= MOST_OBJECTS:
        return troubled
    chosen = {members[0] for _cause, members in groups[:_FULL_CAUSES]}
    return [item for item in troubled if item in chosen]


def headline(items: list[Item], seconds: float, verb: str, noun: str) -> str:
    refused = [item for item in items if item.action is Action.FAILED]
    undeleted = sum(item.change.act in (Act.DELETE, Act.PRUNE) for item in refused) if verb != "deleted" else 0
    failed = sum(item.status is Status.FAILED for item in items) - len(refused)
    held = sum(bool(item.outcome.held) for item in items)
    pending = [item for item in items if item.status is Status.PENDING and not item.outcome.held]
    staying = sum(item.is_going or item.action is Action.DELETED for item in pending)
    numbers = {
        "could not be deleted": undeleted,
        f"could not be {verb}": len(refused) - undeleted,
        "failed": failed,
        "not ready": len(pending) - staying,
        "not gone": staying,
        "held back": held,
    }
    parts = [f"{number} {word}" for word, number in numbers.items() if number]
    return f"{count(len(items), noun)}: {', '.join(parts)} after {seconds:.0f} s."


def message(groups: Groups, short: Shorten) -> list[str]:
    lines = []
    for index, (cause, members) in enumerate(groups[:MOST_CAUSES]):
        full = index < _FULL_CAUSES
        lines.append(f"- {short(cause.text, 420 if full else 200)}")
        if not full:
            continue
        lines += [f"  | {short(line, 200)}" for line in cause.log]
        lines += _affected(cause, members)
        if cause.next_step:
            lines.append(f"  Next: {short(cause.next_step, _STEP)}")
    if len(groups) > MOST_CAUSES:
        lines.append(f"- and {count(len(groups) - MOST_CAUSES, 'more cause')}.")
    return lines


def _affected(cause: Cause, members: list[Item]) -> list[str]:
    """The names that the cause does not show already."""
    shown = set(re.findall(r"(?=\b([A-Z]\w+ [\w./:-]*\w))", cause.text))
    direct = [str(item.ref) for item in members if not item.outcome.held]
    held = [str(item.ref) for item in members if item.outcome.held]
    others = [name for name in direct if name not in shown]
    lines = []
    if others:
        verb = "Also affects" if len(others) < len(direct) else "Holds up"
        lines.append(f"  {verb} {some(others, 2)}.")
    if held:
        lines.append(f"  Held back, and untouched: {some(held, _NAMES)}.")
    return lines


class CauseReport(NamedTuple):
    reason: Reason
    text: str
    next_step: str
    count_of_objects: int
    objects: list[str]
    log: list[str]


def records(groups: Groups, short: Shorten, is_capped: bool = True) -> Iterator[CauseReport]:
    """Only a support bundle, which nobody prints, gets all of them."""
    for index, (cause, members) in enumerate(groups[:MOST_CAUSES] if is_capped else groups):
        yield CauseReport(
            cause.reason,
            short(cause.text, 420 if is_capped else _STEP),
            short(cause.next_step, _STEP),
            len(members),
            [str(item.ref) for item in (members[:_NAMES] if is_capped else members)],
            [short(line, 200) for line in cause.log if index < _FULL_CAUSES or not is_capped],
        )
