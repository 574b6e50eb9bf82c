"""The digest of all that a revision was made from. It is kept in a label, and spares a second run the rendering."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator

from .._base.files import read_bytes
from .releases import Release


def digest(release: Release, chart: tuple[str, str], revision: int) -> str:
    """With the revision's number, since Helm hands labels on to the revisions that others make."""
    source = list(_files(release.chart, "", ())) if release.is_local else [release.repo, release.chart]
    inputs = json.dumps([revision, chart, source, release.values], sort_keys=True)
    return hashlib.sha256(inputs.encode()).hexdigest()[:32]


def _files(path: str, name: str, above: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Helm follows links."""
    if os.path.isfile(path):
        yield name, hashlib.sha256(read_bytes(path, "the chart's file")).hexdigest()
    elif os.path.isdir(path) and os.path.realpath(path) not in above:
        for child in sorted(set(os.listdir(path)) - {".git"}):
            yield from _files(os.path.join(path, child), f"{name}/{child}", (*above, os.path.realpath(path)))
