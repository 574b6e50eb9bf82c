"""A list of findings, and the three forms in which it reaches people and programs."""

from __future__ import annotations

import datetime
import json
import os
from dataclasses import dataclass
from urllib.parse import quote

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, by_severity, tally
from ...module_utils._base.objects import Object
from ...module_utils._base.private_files import replace_text
from ...module_utils._base.words import count, one_line
from .._versions.releases import Table, ViyaRelease
from . import terminal
from .pages import ranges_of, render_page

FORMAT = 1
_FAILURES_IN_FULL = 3


@dataclass(frozen=True)
class FindingsReport:
    name: str
    findings: list[Finding]
    day: datetime.date
    table: Table | None = None
    kubernetes: str = ""
    release: ViyaRelease | None = None
    planned_kubernetes: str = ""  # that the versions were judged against, in place of the live one
    site: str = ""
    is_of_a_fleet: bool = False  # whose sites may share a folder

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.FAIL]

    def as_data(self) -> Object:
        return {
            "format": FORMAT,
            "date": self.day.isoformat(),
            "passed": not self.failures,
            "kubernetes": self.kubernetes or None,
            "planned_kubernetes": self.planned_kubernetes or None,
            "site": self.site or None,
            "release": str(self.release) if self.release else None,
            "summary": tally(self.findings),
            "findings": [finding.as_record() for finding in by_severity(self.findings)],
        }

    def deliver(self, folder: str | None) -> Object:
        """A step's result. `table` is for the action plugin to print."""
        data = self.as_data()
        lines = terminal.table(self.findings)
        if folder:
            stem = f"{self.name}-{as_file_name(self.site)}" if self.is_of_a_fleet else self.name
            save(folder, f"{stem}.json", json.dumps(data, indent=2) + "\n", "preflight_report_dir")
            judged = self.planned_kubernetes or self.kubernetes
            mark = "the plan" if self.planned_kubernetes else "this cluster"
            ranges = self.table and ranges_of(self.table, data["release"], judged, mark)
            page = render_page("findings", {**data, "name": self.name, "ranges": ranges})
            path = save(folder, f"{stem}.html", page, "preflight_report_dir")
            lines.append(f"Report: {path}")
        return {**data, "table": "\n".join(lines), "msg": self._verdict()}

    def _verdict(self) -> str:
        failures = self.failures
        if not failures:
            return f"The {self.name} found no failure."
        head = f"The {self.name} found {count(len(failures), 'failure')}"
        if len(failures) > _FAILURES_IN_FULL:
            return f"{head}, shown above: {', '.join(dict.fromkeys(finding.id for finding in failures))}."
        return "\n".join([f"{head}.", *(one_line(f"{f.id}: {f.message} {f.fix}") for f in failures)])


def as_file_name(site: str) -> str:
    return quote(site, safe="")


def save(folder: str, name: str, text: str, variable: str) -> str:
    path = os.path.join(folder, name)
    try:
        os.makedirs(folder, exist_ok=True)
        replace_text(path, text)
    except OSError as error:
        raise ConvoyError(f"Cannot write the report into {folder}: {error.strerror}.", f"Correct {variable}.") from None
    return path
