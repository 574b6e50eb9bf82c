"""Packs a support bundle: an archive that only its owner can read, within a size limit, behind a front page."""

from __future__ import annotations

import io
import json
import os
import tarfile
import time
from pathlib import Path

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from ...module_utils._base.private_files import private_folder, write_tree
from ...module_utils._base.words import count, some
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.errors import ApiError
from ...module_utils._kube.kinds import NAMESPACES
from .._reports.pages import render_page
from .._reports.report import as_file_name
from .._runs import Run
from .collecting import Collector

FORMAT = 1
_SECONDS = 600
_MB = 1_000_000
_CAUSES_TOLD = 3  # on the console; the page has them all


def make(run: Run) -> Object:
    settings = run.settings
    settings.require_sound(only=("NAMESPACE", "support_bundle_dir", "support_bundle_max_mb"))
    if settings.support_bundle_max_mb < 1:
        raise ConvoyError(f"{settings.named('support_bundle_max_mb')} is 0.", "Give 1 or more.")
    with run.cluster(_SECONDS) as cluster:
        _require_namespace(cluster, settings.NAMESPACE)
        collector = Collector(run, cluster)
        summary = {
            "format": FORMAT,
            "site": settings.site or None,
            "namespace": settings.NAMESPACE,
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            **collector.diagnosis(),
            "findings": collector.findings(),
            "versions": collector.versions(),
        }
        # The summary is there twice, as JSON and as a page, and both will also list the files.
        room = settings.support_bundle_max_mb * _MB - 3 * len(json.dumps(summary, indent=1))
        files, left_out = _within(collector, room)
    summary |= {"files": list(files), "not_read": [*collector.unread, *left_out]}
    files["summary.json"] = json.dumps(summary, indent=1).encode()
    files["index.html"] = render_page("bundle", summary).encode(errors="replace")
    name = as_file_name(settings.site) or settings.NAMESPACE
    stem = f"convoy-support-{name}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}"
    path = Path(settings.support_bundle_dir, f"{stem}.tar.gz")
    if not run.check_mode:
        _save(path, _packed(stem, files))
    run.notes.append(summary["summary"])
    run.notes.extend([f"- {cause['cause']}" for cause in summary["causes"][:_CAUSES_TOLD]])
    run.did(f"{path} {'would hold' if run.check_mode else 'holds'} {count(len(files), 'file')}; begin with index.html.")
    run.notes.append("Masking cannot know every secret, so read it before you pass it on.")
    if summary["not_read"]:
        run.warnings.append(f"The bundle lacks {count(len(summary['not_read']), 'thing')}, which index.html lists.")
    return {"path": str(path), "not_read": summary["not_read"]}


def _require_namespace(cluster: Cluster, namespace: str) -> None:
    try:
        exists = cluster.client.find(NAMESPACES.path(name=namespace)) is not None
    except ApiError:  # its users often may not read the Namespace itself
        return
    if not exists:
        raise ConvoyError(f"The namespace {namespace} does not exist.", "Check NAMESPACE and KUBECONFIG.")


def _within(collector: Collector, room: int) -> tuple[dict[str, bytes], list[str]]:
    """The files that fit, and a line on the others. Once little room is left, nothing more is fetched."""
    files, left_out = {}, []
    for name, content in collector.files():
        data = content().encode(errors="replace") if room > _MB // 20 else None
        room -= 4 * len(name) + 40  # its place in the summary
        if data is None or len(data) > room - _MB // 50:
            left_out.append(name)
        elif data:
            files[name] = data
            room -= len(data)
    if not left_out:
        return files, []
    return files, [f"For lack of room within support_bundle_max_mb: {some(left_out, 20)}."]


def _packed(stem: str, files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in sorted(files.items()):
            member = tarfile.TarInfo(f"{stem}/{name}")
            member.size, member.mode, member.mtime = len(data), 0o600, int(time.time())
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _save(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with private_folder(".convoy-", path.parent) as folder:
            write_tree(Path(folder), {path.name: data})
            os.replace(Path(folder, path.name), path)
    except OSError as error:
        problem = f"Cannot write the bundle into {path.parent}: {error.strerror}."
        raise ConvoyError(problem, "Set support_bundle_dir to a folder that you may write to.") from None
