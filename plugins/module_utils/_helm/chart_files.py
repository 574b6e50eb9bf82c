"""Looks into a chart's folder or archive, where that spares a start of helm, which takes a tenth of a second.

Whatever is not plain from the files is left for helm to say, so that its errors are the ones that the user sees.
"""

from __future__ import annotations

import base64
import contextlib
import os
import re
import tarfile
import zlib
from pathlib import Path

from .._base import files
from .._base.errors import ConvoyError
from .._base.objects import Object, dig, entries, merge, same
from .._base.yaml_reader import read_documents
from .revisions import ChartIdentity

_MAY_HOLD_CRDS = re.compile(r"\bcrds\b|\.tgz$")  # a subchart's archive may have some too
_LOOKS_UP = re.compile(rb"lookup|\.APIVersions")
_UNREADABLE = (ConvoyError, OSError, EOFError, tarfile.TarError, zlib.error)


def identity(chart: str) -> ChartIdentity | None:
    """None unless Chart.yaml has both as text. To Helm, `version: 1.10` is the number 1.1."""
    with contextlib.suppress(*_UNREADABLE):
        for document in read_documents(_description(chart), "Chart.yaml")[:1]:
            name, version = dig(document.value, "name"), dig(document.value, "version")
            if isinstance(name, str) and isinstance(version, str):
                return ChartIdentity(name, version)
    return None


def may_have_crds(chart: str) -> bool:
    if not os.path.isdir(chart):
        with contextlib.suppress(*_UNREADABLE), tarfile.open(chart) as archive:
            return any(_MAY_HOLD_CRDS.search(name) for name in archive.getnames())
        return True
    for folder, folders, names in os.walk(chart):
        has_links = any(os.path.islink(os.path.join(folder, name)) for name in folders)  # which Helm follows
        if has_links or any(_MAY_HOLD_CRDS.search(name) for name in (*folders, *names)):
            return True
    return False


def may_look_up(chart: str) -> bool:
    """Whether a template may call `lookup`, or ask which kinds are served. A subchart's archive is not opened."""
    with contextlib.suppress(*_UNREADABLE):
        return any(name.endswith(".tgz") or _LOOKS_UP.search(data) for name, data in _contents(chart).items())
    return True


def is_as_stored(chart: str, stored: Object) -> bool:
    """Whether it has the templates, files and values that Helm's record has. That holds nothing of subcharts."""
    with contextlib.suppress(*_UNREADABLE, KeyError, ValueError):
        own = _contents(chart)
        values = read_documents(files.decode(own.get("values.yaml", b""), "values.yaml"), "values.yaml")
        listed = [*entries(stored, "templates"), *entries(stored, "files")]
        are_same = all(own[entry["name"]] == base64.b64decode(entry.get("data") or "") for entry in listed)
        # With subcharts, Helm stores their values among the chart's.
        kept = stored.get("values") or {}
        return are_same and all(same(merge(kept, one.value or {}), kept) for one in values)
    return False


def _contents(chart: str) -> dict[str, bytes]:
    if os.path.isdir(chart):
        found = (path for path in Path(chart).rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(chart).as_posix(): path.read_bytes() for path in found}
    with tarfile.open(chart) as archive:
        opened = ((member.name, archive.extractfile(member)) for member in archive if member.isfile())
        return {name.partition("/")[2]: file.read() for name, file in opened if file}


def _description(chart: str) -> str:
    if os.path.isdir(chart):
        return files.read_text(os.path.join(chart, "Chart.yaml"), "the chart's file")
    with tarfile.open(chart) as archive:
        for member in archive:
            if member.name.split("/")[1:] == ["Chart.yaml"] and member.isfile():
                file = archive.extractfile(member)
                return files.decode(file.read(files.MAX_BYTES), chart) if file else ""
    return ""
