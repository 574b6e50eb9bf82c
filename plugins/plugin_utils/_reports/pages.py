"""The HTML pages, from the files in templates/. All that goes into one is escaped, and is never itself a template."""

from __future__ import annotations

import pathlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import jinja2

from ...module_utils._base.objects import Object
from .._versions.minors import minor_text, parse_minor
from .._versions.releases import Table


class Bar(NamedTuple):
    """A release's range of Kubernetes versions, in the columns of the picture."""

    name: str
    start: int
    length: int
    is_chosen: bool
    fits: bool
    is_inferred: bool


def render_page(template: str, data: Mapping[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(pathlib.Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
    )
    return environment.get_template(f"{template}.html.j2").render(data)


def ranges_of(table: Table, chosen: str | None, kubernetes: str | None, mark: str) -> Object:
    """For the picture: every LTS, and the stable releases that fit this cluster or were chosen."""
    here = parse_minor(kubernetes) if kubernetes else None
    shown = [
        release
        for release in reversed(table.releases)
        if str(release) == chosen or (release.minors and (release.cadence == "lts" or here in release.minors))
    ]
    minors = [*filter(None, [here]), *(minor for release in shown for minor in release.minors)]
    first = min(minors)
    columns = [(minor_text(minor), mark * (minor == here)) for minor in range(first, max(minors) + 1)]
    rows = [
        Bar(
            name=str(release),
            start=min(release.minors, default=first) - first,
            length=len(release.minors),
            is_chosen=str(release) == chosen,
            fits=here in release.minors,
            is_inferred=release.confidence == "inferred",
        )
        for release in shown
    ]
    return {"as_of": table.as_of, "mark": mark if here else "", "columns": columns, "rows": rows}
