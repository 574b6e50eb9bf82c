"""The logic of the lookups version_compat and upgrade_path: from their terms and options to their answers."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from . import compatibility, upgrades
from .lifecycle import support_for
from .minors import parse_minor
from .releases import CADENCES, Table, ViyaRelease


def _releases(terms: Sequence[Any], cadence: str | None, table: Table) -> list[ViyaRelease]:
    """A cadence may stand as a term of its own, before its version."""
    found, pending = [], None
    for term in terms:
        if str(term).strip().lower() in CADENCES and pending is None:
            pending = str(term)
            continue
        if isinstance(term, Mapping):
            found.append(table.find(term.get("version"), term.get("cadence")))
        else:
            found.append(table.find(term, pending or cadence))
        pending = None
    if pending:
        raise ConvoyError(f"'{pending}' has no version.", f"Write it like '{pending} 2025.09'.")
    return found


def version_compat(
    terms: Sequence[Any], options: Mapping[str, Any], warn: Callable[[str], None], today: datetime.date
) -> list[Any]:
    table, server = Table(options.get("table")), options.get("kubernetes")
    releases = _releases(terms, options.get("cadence"), table)
    if server is None and not releases:
        raise ConvoyError("version_compat needs a release such as 'lts 2025.09', or kubernetes=, or both.")
    minor = None if server is None else parse_minor(server)
    support = None if minor is None else support_for(minor, options.get("provider"), str(server), today)
    notices = [support.message] if support and support.ending else []
    answers: list[Any] = []
    if minor is not None and not releases:
        answers += map(str, table.supporting(minor))
    warnings = list(notices)
    for release in releases:
        answer = _answer(release, minor, table, notices)
        answers.append(answer)
        warnings += answer["warnings"]
    for text in dict.fromkeys(warnings):
        warn(text)
    return answers


def _answer(release: ViyaRelease, minor: int | None, table: Table, notices: list[str]) -> Object:
    answer: Object = {**compatibility.describe(release), "warnings": list(notices)}
    if not release.minors:
        not_known = compatibility.unknown_range(release, table)
        answer["warnings"].insert(0, f"{not_known.message} {not_known.advice}")
    if minor is not None:
        verdict = compatibility.judge(release, minor, table)
        answer.update(
            supported=verdict.supported,
            message=f"{verdict.message} {verdict.advice}".strip(),
            alternatives=[str(other) for other in compatibility.alternatives(release, minor, table)],
            annotations=dict(verdict.annotations),
        )
    return answer


def upgrade_path(terms: Sequence[Any], options: Mapping[str, Any]) -> list[Object]:
    table = Table(options.get("table"))
    if options.get("to"):
        terms = [*terms, options["to"]]
    releases = _releases(terms, None, table)
    wanted = options.get("to_kubernetes")
    if options.get("kubernetes") is None or not (len(releases) == 2 or (len(releases) == 1 and wanted is not None)):
        raise ConvoyError("upgrade_path needs the installed release, kubernetes=, and to= or to_kubernetes=.")
    start = upgrades.VersionPair(releases[0], parse_minor(options["kubernetes"]))
    minor = None if wanted is None else parse_minor(wanted)
    goal = releases[-1]
    if len(releases) == 1 and minor is not None and minor not in goal.minors:
        goal = next((r for r in compatibility.alternatives(goal, minor, table) if r.order > goal.order), goal)
    return [upgrades.plan(start, goal, minor, table, options.get("via_stable", True))]
