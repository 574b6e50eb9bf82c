"""Findings as a short table: what needs attention, and a count of the rest."""

from __future__ import annotations

import textwrap

from ...module_utils._base.findings import Finding, Level, by_severity, tally
from ...module_utils._base.words import one_line, some

WIDTH = 118
_MARGIN = " " * 9


def table(findings: list[Finding]) -> list[str]:
    rows: dict[tuple[Level, str, str], list[str]] = {}
    for finding in by_severity(findings):
        if finding.level in (Level.FAIL, Level.WARN, Level.UNKNOWN):
            rows.setdefault((finding.level, finding.message, finding.fix), []).append(finding.id)
    lines = []
    for (level, message, fix), ids in rows.items():
        lines += _wrapped(f"{level.value.upper():<9}", f"[{some(ids)}] {message}")
        if fix.startswith("aws "):  # a command stays on one line, so that it can be copied
            lines.append(f"{_MARGIN}Fix: {one_line(fix)}")
        elif fix:
            lines += _wrapped(_MARGIN, f"Fix: {fix}")
    return [*lines, ", ".join(f"{number} {level}" for level, number in tally(findings).items() if number)]


def _wrapped(head: str, text: str) -> list[str]:
    return textwrap.wrap(
        one_line(text),
        WIDTH,
        initial_indent=head,
        subsequent_indent=_MARGIN,
        break_long_words=False,
        break_on_hyphens=False,
    )
