"""Delivers a status: as lines, as a result, and as files beside an overview of all the sites in their folder."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Collection
from pathlib import Path

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Level, as_failure, by_severity
from ...module_utils._base.objects import Object, as_timestamp, dig
from ...module_utils._base.words import did_you_mean, one_line, some
from ...module_utils._cluster.errors import ApiError
from ...module_utils._kube.secrets import with_texts
from .._reports import terminal
from .._reports.pages import render_page
from .._reports.report import as_file_name, save
from .._runs import Run
from .._settings.model import Settings
from .._settings.table import SETTINGS
from .._viya import readiness
from .survey import TOPICS, Survey

FORMAT = 1
_SECONDS = 120
_VARIABLES = ("NAMESPACE", "viya_cadences", *(name for name in SETTINGS if name.startswith("status_")))
_FOLDER = "status_report_dir"


def report(run: Run) -> Object:
    """A site that cannot be read gets its files too, or the overview would go on showing its last good day."""
    settings = run.settings
    settings.require_sound(only=_VARIABLES)
    watched = _watched(settings)
    server, error = None, None
    try:
        with run.cluster(_SECONDS) as cluster:
            server = cluster.client.connection.server
            with contextlib.suppress(ApiError):  # each topic tells what this user may not read
                readiness.require_viya(run)
            topics, findings = Survey(run, cluster).read()
    except ConvoyError as found:
        error, topics, findings = found, dict.fromkeys(TOPICS), [as_failure(found)._replace(id="readiness")]
    failures = [one for one in findings if one.id in watched and one.level is not Level.PASS]
    name = settings.site or f"{settings.CLUSTER_NAME}-{settings.NAMESPACE}"
    data = {
        "format": FORMAT,
        "site": name,
        "time": as_timestamp(time.time()),
        "cluster": {"name": settings.CLUSTER_NAME, "server": server},
        "namespace": settings.NAMESPACE,
        "passed": not (failures or error),
        "level": by_severity(findings)[0].level.value,
        **topics,
        "findings": [finding.as_record() for finding in findings],
    }
    data = with_texts(data, run.redactor.mask_known)
    lines = [f"The Viya in {settings.NAMESPACE} of the cluster {settings.CLUSTER_NAME}, at {server}"]
    lines += terminal.rows(findings)
    if folder := settings.status_report_dir:
        lines.append(f"Report: {_save(folder, name, data)}")
    if error:
        raise error
    said = [f"The status of {name} has failed on {some(dict.fromkeys(one.id for one in failures), len(TOPICS))}."]
    said += [one_line(f"{one.message} {one.fix}") for one in failures]
    state = dig(data, "readiness", "state") or "unknown"
    return {**data, "table": "\n".join(lines), "msg": "\n".join(said) if failures else f"The state of {name}: {state}."}


def _watched(settings: Settings) -> Collection[str]:
    names = list(map(str, settings.status_fail_on))
    for name in set(names) - {*TOPICS, "all"}:
        problem = f"{settings.named('status_fail_on')} names {name}, which is no topic.{did_you_mean(name, TOPICS)}"
        raise ConvoyError(problem, f"Use all, or some of {', '.join(TOPICS)}.")
    return TOPICS if "all" in names else names


def _save(folder: str, name: str, data: Object) -> str:
    stem = f"status-{as_file_name(name)}"
    save(folder, f"{stem}.json", json.dumps(data, indent=2) + "\n", _FOLDER)
    page = save(folder, f"{stem}.html", render_page("status", data), _FOLDER)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # some network file systems lock no folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)  # the sites of a play run side by side, and the last must see all
        sites = [_read(path) for path in sorted(Path(folder).glob("status-*.json"))]
        save(folder, "status.html", render_page("fleet", {"sites": sites}), _FOLDER)
    finally:
        os.close(descriptor)
    return page


def _read(path: Path) -> Object:
    """Of a file that is no status of this format, the overview has only the name."""
    with contextlib.suppress(OSError, ValueError):
        data = json.loads(path.read_bytes())
        if dig(data, "format") == FORMAT and data.keys() >= {"site", "time", "level", "findings", *TOPICS}:
            return {**data, "page": path.with_suffix(".html").name}
    return {"unread": path.name}
