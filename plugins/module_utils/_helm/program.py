"""Runs the real helm. The cluster is always named explicitly, and values go in through standard input."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from .._base import programs
from .._base.deadline import Deadline
from .._base.errors import ConvoyError
from .._base.words import clip, one_line
from .._base.yaml_writer import dump
from .._batch.secrets import masking, spellings, without_echoes
from .._cluster.connection import Connection, saved_kubeconfig
from .releases import Release
from .revisions import manifest_with_hooks

OLDEST = (3, 14)
_GRACE_SECONDS = 5  # for helm to record its own timeout, so that the release is not left pending
_ADVICE = (
    (
        r"cannot be reached|no such host|dial tcp|proxyconnect|x509",
        "Check the repository's URL, and this host's way to it (proxy, mirror).",
    ),
    (r"repo \S+ not found", "If chart is a folder, check its path. If it is REPO/NAME, run helm repo add first."),
    (r"no matches for kind", "Install the CustomResourceDefinition first, or the release that brings it."),
    (r"not found|no chart|404", "Check the chart's name and version."),
    (r"cannot be imported into the current release", "Delete that object, or give it Helm's ownership labels."),
    ("", "Correct the chart or its values."),
)


def find_helm(name: str, env: Mapping[str, str]) -> str:
    path = programs.find(name, env)
    if not path:
        raise ConvoyError(
            f"{name} was not found on {os.uname().nodename}, where the task runs. "
            "Install Helm there, or set binary_path."
        )
    match = re.search(rb"v(\d+)\.(\d+)", programs.run([path, "version", "--short"], env, 20, path))
    if not match or tuple(map(int, match.groups())) < OLDEST:
        raise ConvoyError(f"{path} is older than Helm {OLDEST[0]}.{OLDEST[1]}. Install a later one.")
    return path


class Helm:
    def __init__(self, path: str, folder: str, kubeconfig: str, connection: Connection, deadline: Deadline) -> None:
        self._path, self._folder, self._kubeconfig, self._deadline = path, folder, kubeconfig, deadline
        self._env = {
            k: v for k, v in connection.env.items() if not k.startswith(("HELM_KUBE", "HELM_DRIVER", "HELM_DEBUG"))
        }
        exempt = self._env.get("NO_PROXY") or self._env.get("no_proxy")  # the API's proxy, if any, is in the kubeconfig
        self._env["NO_PROXY"] = self._env["no_proxy"] = ",".join(
            filter(None, (exempt, urlsplit(connection.server).hostname))
        )
        self._running: set[subprocess.Popen[bytes]] = set()

    def pull(self, release: Release) -> str:
        """The chart's archive."""
        folder = tempfile.mkdtemp(dir=self._folder)
        if release.repo.startswith("oci://"):
            source = [f"{release.repo.rstrip('/')}/{release.chart}"]
        else:
            source = [release.chart, *([f"--repo={release.repo}"] if release.repo else [])]
        version = [f"--version={release.version}"] if release.version else []
        # Side by side, each needs its own place for the repository's index.
        cache = [f"--repository-cache={tempfile.mkdtemp(dir=self._folder)}"] if release.repo else []
        self._run(
            release,
            ["pull", *source, *version, *cache, f"--destination={folder}", *["--plain-http"] * release.plain_http],
        )
        return os.path.join(folder, os.listdir(folder)[0])

    def describe(self, release: Release, chart: str) -> str:
        return self._run(release, ["show", "chart", chart])

    def render(self, release: Release, chart: str, kubernetes: str) -> str:
        """The manifest with its hooks, as the cluster would get it."""
        template = ["template", release.name, chart, "--values=-"]
        try:
            trial = json.loads(
                self._run(
                    release,
                    ["upgrade", "--install", *template[1:], "--reset-values", "--dry-run=server", "--output=json"],
                )
            )
        except ConvoyError as error:
            if not re.search("no matches for kind|resource mapping not found", str(error)):
                raise
            return self._run(
                release, [*template, f"--kube-version={kubernetes}"]
            )  # the kind comes with the chart, or with one that it needs
        return manifest_with_hooks(trial)

    def upgrade(self, release: Release, chart: str, labels: Mapping[str, str], wait: bool) -> None:
        flags = [
            *["--create-namespace"] * release.create_namespace,
            *["--wait"] * wait,
            *(f"--labels={k}={v}" for k, v in labels.items()),
        ]
        self._run(
            release,
            ["upgrade", "--install", release.name, chart, "--values=-", "--reset-values", self._timeout(), *flags],
        )

    def uninstall(self, release: Release) -> None:
        self._run(release, ["uninstall", release.name, self._timeout()])

    def stop(self) -> None:
        """On SIGTERM helm marks its release as failed, which the next run can repair."""
        for process in list(self._running):
            process.terminate()

    def _timeout(self) -> str:
        return f"--timeout={self._deadline.allowance(86400):.0f}s"

    def _run(self, release: Release, arguments: list[str]) -> str:
        argv = [self._path, *arguments, f"--kubeconfig={self._kubeconfig}", f"--namespace={release.namespace}"]
        pipe = subprocess.PIPE
        with subprocess.Popen(argv, env=self._env, stdin=pipe, stdout=pipe, stderr=pipe) as process:
            self._running.add(process)
            try:
                output, errors = process.communicate(
                    dump(release.values).encode(), self._deadline.allowance(86400) + _GRACE_SECONDS
                )
            except subprocess.TimeoutExpired:
                process.terminate()
                output, errors = process.communicate()[0], b"Error: it did not finish before wait_timeout"
            finally:
                self._running.discard(process)
        if process.returncode:
            raise ConvoyError(_explain(arguments[0], errors.decode(errors="replace"), release))
        return output.decode(errors="replace")


def _explain(verb: str, stderr: str, release: Release) -> str:
    said = stderr[max(0, stderr.find("Error:")) :].removeprefix("Error:")
    public = f"{release} {release.chart}"
    said = masking(without_echoes(said, True), (text for text in spellings(release.values) if text not in public))
    step = next(step for pattern, step in _ADVICE if re.search(pattern, said))
    timed_out = re.search("deadline exceeded|timed out|context canceled|before wait_timeout", said) and verb != "pull"
    step = "See the other causes, or raise wait_timeout." if timed_out else step
    return f"helm {verb} failed for Release {release}: {clip(one_line(said), 300).rstrip('.')}.\n{step}"


@contextlib.contextmanager
def helm_for(path: str, connection: Connection, deadline: Deadline) -> Iterator[Helm]:
    with tempfile.TemporaryDirectory(prefix="convoy-helm-") as folder:
        helm = Helm(path, folder, saved_kubeconfig(connection, folder), connection, deadline)
        try:
            yield helm
        finally:
            helm.stop()
