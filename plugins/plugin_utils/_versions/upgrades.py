"""Finds the shortest order of Viya updates and Kubernetes upgrades in which every state is supported.

Each release supports only a few Kubernetes minors, and Kubernetes moves one minor at a time. So a site that is far
behind has to take turns between the two, and this is a search for the shortest path through the supported pairs.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils._base.objects import Object
from ...module_utils._base.words import count
from .compatibility import judge
from .minors import minor_text, numbers
from .releases import OptIn, Table, ViyaRelease


class VersionPair(NamedTuple):
    release: ViyaRelease
    minor: int

    @property
    def opt_in(self) -> OptIn | None:
        found = self.release.opt_in
        return found if found and found.minor == self.minor else None

    def __str__(self) -> str:
        return f"{self.release} on Kubernetes {minor_text(self.minor)}"


def plan(start: VersionPair, release: ViyaRelease, minor: int | None, table: Table, via_stable: bool = True) -> Object:
    """Without a wanted minor, Kubernetes moves no further than the wanted release needs."""
    if minor is None:
        minor = max(start.minor, release.minors[0]) if release.minors else start.minor
    goal = VersionPair(release, minor)
    obstacle = _obstacle(start, goal, table)
    states = [] if obstacle else _search(start, goal, table, via_stable)
    if not states:
        restriction = "" if via_stable else " without a stable release"
        why = obstacle or f"no chain of releases with known ranges connects them{restriction}."
        return {
            "possible": False,
            "steps": [],
            "via_stable": False,
            "message": f"There is no path from {start} to {goal}: {why}",
        }
    steps = [_step(before, after) for before, after in itertools.pairwise(states)]
    detours = []
    if _both_lts(start, goal):
        detours = [str(state.release) for state in states if state.release.cadence == "stable"]
    inferred = [str(state.release) for state in states if state.release.confidence == "inferred"]
    lines = [f"From {start} to {goal} in {count(len(steps), 'step')}."]
    lines += [f"{number}. {step['text']}" for number, step in enumerate(steps, 1)]
    if detours:
        lts_only = _search(start, goal, table, via_stable=False)
        other = f"with via_stable=false it takes {len(lts_only) - 1} steps" if lts_only else "no LTS ranges meet there"
        lines.append(
            f"It passes through {', '.join(dict.fromkeys(detours))}, which changes the support terms; {other}."
        )
    if inferred:
        lines.append(f"The range of {', '.join(dict.fromkeys(inferred))} is inferred, not stated by SAS.")
    if any(step["action"] == "viya" for step in steps):
        lines.append(
            "Check that your order still offers each release, and read the notes of every version that is skipped."
        )
    return {"possible": True, "steps": steps, "via_stable": bool(detours), "message": "\n".join(lines)}


def onwards(start: VersionPair, table: Table) -> Object:
    """The plan to the newest release of the same cadence whose range is known, and to its newest Kubernetes."""
    later = [one for one in table.releases if one.minors and one.order >= start.release.order]
    goal = next((one for one in reversed(later) if one.cadence == start.release.cadence), start.release)
    newest = max((minor for minor in goal.minors if not VersionPair(goal, minor).opt_in), default=start.minor)
    return plan(start, goal, max(start.minor, newest), table)


def versions_between(old: ViyaRelease, new: ViyaRelease, table: Table) -> list[str]:
    """The monthly versions that an update passes, up to the new one. An LTS holds the changes of all before it."""
    start, end = old.order.numbers, new.order.numbers
    known = {release.version for release in table.releases if release.cadence == "stable"}
    if new.cadence != "fast":  # since 2022.09 each month has one, also beyond the table
        for year in range(2022, end[0] + 1):
            first_month = 9 if year == 2022 else 1
            known.update(f"{year}.{month:02}" for month in range(first_month, 13))
    passed = {version for version in known if start < numbers(version) <= end}
    return sorted({*passed, new.version}, key=numbers)


def _both_lts(start: VersionPair, goal: VersionPair) -> bool:
    return start.release.cadence == goal.release.cadence == "lts"


def _obstacle(start: VersionPair, goal: VersionPair, table: Table) -> str:
    if goal.release.order < start.release.order:
        return "Viya cannot be downgraded."
    if goal.minor < start.minor:
        return "Kubernetes cannot be downgraded."
    for state, which in ((start, "installed"), (goal, "wanted")):
        verdict = judge(*state, table)
        if verdict.supported is None:
            return f"{verdict.message} {verdict.advice}"
        if not verdict.supported:
            return f"the {which} pair is not supported, as {state.release} needs {state.release.span}. {verdict.advice}"
    return ""


def _search(start: VersionPair, goal: VersionPair, table: Table, via_stable: bool) -> list[VersionPair]:
    """Of equally short paths, that with the fewest opt-ins, then stable releases, and then inferred ranges."""
    usable = [
        r
        for r in table.releases
        if r.order <= goal.release.order and (via_stable or r.cadence == "lts" or r == goal.release)
    ]
    ticket = itertools.count()  # breaks ties, so that the heap never compares two paths
    queue = [((0, 0, 0, 0), next(ticket), [start])]
    seen = set()
    while queue:
        (steps, opt_ins, stable, inferred), _ticket, path = heapq.heappop(queue)
        last = path[-1]
        if last == goal:
            return path
        if last in seen:
            continue
        seen.add(last)
        for state in _moves(last, usable, goal.minor):
            enters_stable = state.release != last.release and state.release.cadence != "lts"
            is_inferred = state.release.confidence == "inferred"
            cost = (steps + 1, opt_ins + bool(state.opt_in), stable + enters_stable, inferred + is_inferred)
            heapq.heappush(queue, (cost, next(ticket), [*path, state]))
    return []


def _moves(state: VersionPair, releases: list[ViyaRelease], last_minor: int) -> Iterator[VersionPair]:
    if state.minor < last_minor and state.minor + 1 in state.release.minors:
        yield VersionPair(state.release, state.minor + 1)
    for release in reversed(releases):
        if release.order > state.release.order and state.minor in release.minors:
            yield VersionPair(release, state.minor)


def _step(before: VersionPair, after: VersionPair) -> Object:
    is_viya = before.release != after.release
    text = f"Update Viya to {after.release}." if is_viya else f"Upgrade Kubernetes to {minor_text(after.minor)}."
    if opt_in := after.opt_in:
        text += f" First annotate the SASDeployment with {opt_in.annotation}: {opt_in.value}."
    return {
        "action": "viya" if is_viya else "kubernetes",
        "release": str(after.release),
        "kubernetes": minor_text(after.minor),
        "text": text,
    }
