"""Findings as a short table: what needs attention, and a count of the rest."""

from __future__ import annotations

import textwrap

from ...module_utils._base.findings import Finding, Level, by_severity, tally
from ...module_utils._base.words import one_line, some

WIDTH = 118
_MARGIN = " " * 9


def table(findings: list[Finding]) -> list[str]:
    notable = [one for one in by_severity(findings) if one.level in (Level.FAIL, Level.WARN, Level.UNKNOWN)]
    return [*rows(notable), ", ".join(f"{number} {level}" for level, number in tally(findings).items() if number)]


def rows(findings: list[Finding]) -> list[str]:
    """Those that say the same share one."""
    ids: dict[tuple[Level, str, str], list[str]] = {}
    for finding in findings:
        ids.setdefault((finding.level, finding.message, finding.fix), []).append(finding.id)
    lines = []
    for (level, message, fix), named in ids.items():
        lines += _wrapped(f"{level.value.upper():<9}", f"[{some(named)}] {message}")
        if fix.startswith("aws "):  # a command stays on one line, so that it can be copied
            lines.append(f"{_MARGIN}Fix: {one_line(fix)}")
        elif fix:
            lines += _wrapped(_MARGIN, f"Fix: {fix}")
    return lines


def _wrapped(head: str, text: str) -> list[str]:
    return textwrap.wrap(
        one_line(text),
        WIDTH,
        initial_indent=head,
        subsequent_indent=_MARGIN,
        break_long_words=False,
        break_on_hyphens=False,
    )
