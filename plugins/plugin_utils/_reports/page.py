"""Findings as one HTML page that loads nothing, with a picture of releases against Kubernetes versions."""

from __future__ import annotations

from html import escape

from ...module_utils._base.objects import Object
from .._versions.minors import minor_text, parse_minor
from .._versions.releases import Table, ViyaRelease

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: .2rem } h2 { margin-top: 2rem } p { margin: .2rem 0; color: #4a5468 }
table { border-collapse: collapse; width: 100% }
td { padding: .45rem .6rem; border-top: 1px solid #dde1e8; vertical-align: top }
td:last-child { overflow-wrap: anywhere; width: 100% } code { white-space: nowrap }
summary { cursor: pointer; margin: .8rem 0 }
.level { font-weight: 600; font-size: .8rem; text-transform: uppercase; color: #fff;
  padding: .1rem .5rem; border-radius: .3rem }
.fail { background: #b3261e } .warn { background: #8a5a00 } .unknown { background: #5b4b9e }
.pass { background: #1d6f42 } .skip { background: #667085 }
h3 { font-size: 1rem; margin: 1rem 0 .2rem } pre { background: #f2f4f7; padding: .5rem; white-space: pre-wrap }
svg { max-width: 100%; height: auto; font-size: 12px }
"""
_GREEN, _RED, _GREY = "#1d6f42", "#b3261e", "#9aa3b2"
_CELL, _ROW, _LEFT, _TOP = 46, 20, 130, 44


def render(name: str, data: Object, table: Table | None) -> str:
    title = f"{name.replace('_', ' ').capitalize()}: {'no failure' if data['passed'] else 'failed'}"
    facts = [data["date"], data["release"]]
    if data["kubernetes"]:
        facts.append(f"Kubernetes {data['kubernetes']}")
    counts = " ".join(f'<span class="level {level}">{n} {level}</span>' for level, n in data["summary"].items() if n)
    calm = [finding for finding in data["findings"] if finding["level"] in ("pass", "skip")]
    picture = _picture(table, data["release"], data["kubernetes"]) if table else ""
    body = (
        f"<p>{escape(' · '.join(filter(None, facts)))}</p><p>{counts}</p>\n<h2>Findings</h2>"
        f"{finding_rows([finding for finding in data['findings'] if finding not in calm])}"
        f"<details><summary>{len(calm)} that passed or do not apply</summary>{finding_rows(calm)}</details>\n{picture}"
    )
    return document(title, body)


def document(title: str, body: str) -> str:
    """`title` is text, and `body` is HTML."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><meta name="viewport" '
        'content="width=device-width">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>\n<h1>{escape(title)}</h1>"
        f"{body}</body></html>\n"
    )


def finding_rows(findings: list[Object]) -> str:
    return f"<table>{''.join(map(_finding_row, findings))}</table>"


def _finding_row(finding: Object) -> str:
    level = finding["level"]
    fix = f"<p>Fix: {escape(finding['fix'])}</p>" if finding["fix"] else ""
    return (
        f'<tr><td><span class="level {level}">{level}</span></td><td><code>{escape(finding["id"])}</code></td>'
        f"<td>{escape(finding['message'])}{fix}</td></tr>\n"
    )


def _picture(table: Table, chosen: str | None, kubernetes: str | None) -> str:
    """Every LTS, and the stable releases that fit this cluster or were chosen."""
    here = parse_minor(kubernetes) if kubernetes else None
    shown = []
    minors = [here] if here else []
    for release in table.releases:
        is_of_interest = release.minors and (release.cadence == "lts" or here in release.minors)
        if is_of_interest or str(release) == chosen:
            shown.append(release)
            minors += release.minors
    first, last = min(minors), max(minors)
    width, height = _LEFT + (last - first + 1) * _CELL + 20, _TOP + len(shown) * _ROW + 6

    def left_of(minor: int) -> int:
        return _LEFT + (minor - first) * _CELL

    parts = []
    if here:
        parts.append(f'<rect x="{left_of(here)}" y="20" width="{_CELL}" height="{height - 20}" fill="#ffe9a8"/>')
        parts.append(
            f'<text x="{left_of(here) + _CELL // 2}" y="13" text-anchor="middle" font-weight="600">this cluster</text>'
        )
    for minor in range(first, last + 1):
        parts.append(f'<text x="{left_of(minor) + _CELL // 2}" y="35" text-anchor="middle">{minor_text(minor)}</text>')
    for row, release in enumerate(reversed(shown)):
        y, is_chosen = _TOP + row * _ROW, str(release) == chosen
        label = escape(f"{release} ◀" if is_chosen else str(release))
        parts.append(f'<text x="0" y="{y + 12}" font-weight="{700 if is_chosen else 400}">{label}</text>')
        if release.minors:
            size = (
                f'x="{left_of(release.minors[0]) + 3}" y="{y + 2}" width="{len(release.minors) * _CELL - 6}" '
                'height="13"'
            )
            opacity = 0.5 if release.confidence == "inferred" else 1
            parts.append(f'<rect {size} rx="6" fill="{_colour(release, here, is_chosen)}" opacity="{opacity}"/>')
        else:
            parts.append(f'<text x="{_LEFT}" y="{y + 12}">range not known</text>')
    return (
        "<h2>Releases and Kubernetes versions</h2>"
        "<p>Green fits this cluster, and ◀ marks your release. A pale bar is inferred. "
        f"Data of {escape(table.as_of)}.</p>"
        f'<svg role="img" aria-label="The Kubernetes range of each release" viewBox="0 0 {width} {height}" '
        f'width="{width}">'
        f"{''.join(parts)}</svg>"
    )


def _colour(release: ViyaRelease, here: int | None, is_chosen: bool) -> str:
    if here in release.minors:
        return _GREEN
    return _RED if is_chosen and here else _GREY
