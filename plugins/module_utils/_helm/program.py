"""Runs the real helm. The cluster is always named explicitly, and values go in through standard input."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from .._base import programs
from .._base.deadline import Deadline
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref
from .._base.private_files import private_folder
from .._base.yaml_writer import dump
from .._cluster.connection import Connection, saved_kubeconfig
from .._engine import Task, Writer
from .._kube.masking import Redactor
from . import post_renderer
from .advice import TOO_LATE, HelmFailed, explain, warnings_in, without_values
from .post_renderer import RenderEdit
from .releases import Release
from .revisions import require_known_driver

OLDEST = (3, 14)
_GRACE_SECONDS = 5  # for helm to record its own timeout, so that the release is not left pending
_LAST_SECONDS = 30  # the same after SIGTERM


class Program(NamedTuple):
    path: str
    major: int
    minor: int


class Writing(NamedTuple):
    """How an install or upgrade is to be run, beyond what the release says."""

    verb: str  # install or upgrade, as Helm will treat it
    labels: Mapping[str, str]
    wait: bool
    force: bool
    adopts: bool  # objects that exist and are not the release's
    edits: list[RenderEdit]
    skip_crds: bool
    again: bool  # install over a failed install
    validate: bool
    history_max: int | None


class Finished(NamedTuple):
    code: int
    output: str
    errors: str


def _find(name: str, env: Mapping[str, str]) -> Program:
    path = programs.find(name, env)
    if not path:
        raise ConvoyError(
            f"{name} was not found on {os.uname().nodename}, where the task runs.",
            "Install Helm there, or set binary_path.",
        )
    match = re.search(rb"v(\d+)\.(\d+)", programs.run([path, "version", "--short"], env, 20, path))
    if not match or tuple(map(int, match.groups())) < OLDEST:
        raise ConvoyError(f"{path} is older than Helm {OLDEST[0]}.{OLDEST[1]}.", "Install a later one.")
    return Program(path, int(match[1]), int(match[2]))


class Helm:
    def __init__(self, name: str, folder: str, connection: Connection, deadline: Deadline, redactor: Redactor) -> None:
        self._name, self._connection, self._kubeconfig = name, connection, ""
        self._folder, self.deadline, self._redactor = folder, deadline, redactor
        self._env = {k: v for k, v in connection.env.items() if not k.startswith(("HELM_KUBE", "HELM_DEBUG"))}
        exempt = self._env.get("NO_PROXY") or self._env.get("no_proxy")  # the API's proxy, if any, is in the kubeconfig
        self._env["NO_PROXY"] = self._env["no_proxy"] = ",".join(
            filter(None, (exempt, urlsplit(connection.server).hostname))
        )
        # Go's errors quote a URL with its user.
        self._login = re.compile(rf"(?<=://)[^/@\s]*@(?={re.escape(urlsplit(connection.server).netloc)})")
        self._running: set[subprocess.Popen[bytes]] = set()
        self._names: dict[str, set[Ref]] = {}  # by release

    @functools.cached_property
    def _program(self) -> Program:
        return _find(self._name, self._connection.env)

    def require(self) -> None:
        """Before its first run, on the task's own thread. A task that only reads Helm's records needs no helm."""
        if self._program and not self._kubeconfig:
            self._kubeconfig = saved_kubeconfig(self._connection, self._folder)

    def new_folder(self) -> str:
        """Only this user can read it, and it goes when the task ends."""
        return tempfile.mkdtemp(dir=self._folder)

    def writer(self, stored: Object) -> Writer:
        """Helm 3 patches. Helm 4 applies, except to a release whose last revision, `stored`, was patched."""
        applies = self._program.major >= 4 and (not stored or stored.get("apply_method") == "ssa")
        return Writer.HELM_APPLYING if applies else Writer.HELM_PATCHING

    def learn_names(self, release: Release, refs: Iterable[Ref]) -> None:
        """Errors show the names of a release's objects, even those that come from its values."""
        known = self._names.get(str(release), set())
        if new := set(refs) - known:
            self._names[str(release)] = known | new
            self._redactor.learn_names(new)

    def template(self, release: Release, chart: str, flags: list[str], post_rendered: bool) -> str:
        rendering, env = self._post_rendering(release, []) if post_rendered else ([], {})
        return self.run(release, ["template", release.name, chart, "--values=-", *flags, *rendering], env)

    def rehearse(self, release: Release, chart: str, validate: bool) -> Finished:
        """Its output is the revision that an upgrade would store, as JSON."""
        rendering, env = self._post_rendering(release, [])
        flags = ["--dry-run=server", "--output=json", *self._adopting(release, release.may_inherit), *rendering]
        flags += _switches({"--disable-openapi-validation": not validate})
        return self.attempt(
            release, ["upgrade", "--install", "--reset-values", release.name, chart, "--values=-", *flags], env
        )

    def upgrade(self, release: Release, chart: str, how: Writing) -> list[str]:
        """Returns the API server's warnings."""
        command = ["install", "--replace"] if how.again else ["upgrade", "--install", "--reset-values"]
        rendering, env = self._post_rendering(release, how.edits)
        wanted = {
            "--create-namespace": release.create_namespace,
            "--no-hooks": release.disable_hook,
            "--skip-crds": how.skip_crds,
            "--wait": how.wait,
            "--force-conflicts": how.force,
            "--disable-openapi-validation": not how.validate,
            f"--history-max={how.history_max}": how.history_max is not None and not how.again,
        }
        labels = [f"--labels={key}={value}" for key, value in how.labels.items()]
        flags = [*_switches(wanted), *labels, *self._adopting(release, how.adopts), *rendering]
        done = self.attempt(release, [*command, release.name, chart, "--values=-", self._timeout(release), *flags], env)
        if done.code:
            raise self.failure(how.verb, done, release)
        return [self.without_values(warning, release) for warning in warnings_in(done.errors)]

    def rollback(self, release: Release, revision: int, force: bool) -> None:
        wanted = {
            "--force-conflicts": force,
            f"--history-max={release.history_max}": release.history_max is not None,
            "--no-hooks": release.disable_hook,
        }
        self.run(release, ["rollback", release.name, str(revision), self._timeout(release), *_switches(wanted)])

    def test(self, release: Release) -> None:
        self.run(release, ["test", release.name, self._timeout(release)])

    def uninstall(self, release: Release, keep_history: bool, in_foreground: bool) -> None:
        # In the foreground, its workloads stay for as long as their Pods run.
        wanted = {
            "--cascade=foreground": in_foreground,
            "--no-hooks": release.disable_hook,
            "--keep-history": keep_history,
        }
        self.run(release, ["uninstall", release.name, self._timeout(release), *_switches(wanted)])

    @property
    def _is_3_17(self) -> bool:
        return (self._program.major, self._program.minor) >= (3, 17)

    def require_3_17(self, release: Release, feature: str) -> None:
        if not self._is_3_17:
            problem = f"Release {release} has {feature}, and {self._program.path} is older than Helm 3.17."
            raise ConvoyError(problem, "Install a later one.")

    def _adopting(self, release: Release, inherits: bool) -> list[str]:
        if release.take_ownership:
            self.require_3_17(release, "take_ownership")
        return _switches({"--take-ownership": release.take_ownership or (inherits and self._is_3_17)})

    def _post_rendering(self, release: Release, edits: list[RenderEdit]) -> tuple[list[str], dict[str, str]]:
        if not (edits or release.post_renderer):
            return [], {}
        orders = post_renderer.Orders(release.post_renderer, edits, release.namespace)
        return post_renderer.prepare(self.new_folder(), self._program.major, orders)

    def stop(self) -> None:
        """On SIGTERM helm marks its release as failed, which the next run can repair."""
        for process in list(self._running):
            process.terminate()

    def _timeout(self, release: Release) -> str:
        return f"--timeout={self.deadline.allowance(release.timeout or 86400):.0f}s"

    def run(
        self,
        release: Release,
        arguments: list[str],
        env: Mapping[str, str] | None = None,
        secrets: Iterable[str] = (),
    ) -> str:
        """Its output. An error shows neither the release's values nor `secrets`."""
        done = self.attempt(release, arguments, env)
        if done.code:
            raise self.failure(arguments[0], done, release, secrets)
        return done.output

    def failure(self, verb: str, done: Finished, release: Release, secrets: Iterable[str] = ()) -> HelmFailed:
        return explain(verb, done.errors, release, secrets, self._names_of(release))

    def without_values(self, said: str, release: Release) -> str:
        return without_values(said, release, self._names_of(release))

    def _names_of(self, release: Release) -> list[Ref]:
        return list(self._names.get(str(release), ()))

    def attempt(self, release: Release, arguments: list[str], env: Mapping[str, str] | None = None) -> Finished:
        argv = [self._program.path, *arguments, f"--kubeconfig={self._kubeconfig}", f"--namespace={release.namespace}"]
        with programs.Running(
            argv, {**self._env, "HELM_DRIVER": release.driver, **(env or {})}, dump(release.values).encode()
        ) as helm:
            self._running.add(helm.process)
            try:
                in_time = helm.wait(self.deadline.allowance(86400) + _GRACE_SECONDS)
            finally:
                self._running.discard(helm.process)
                if helm.process.poll() is None:
                    helm.process.terminate()
                    helm.wait(_LAST_SECONDS)
        errors = self._login.sub("", helm.errors.decode(errors="replace")) if in_time else TOO_LATE
        return Finished(helm.process.returncode, helm.output.decode(errors="replace"), errors)


def _switches(wanted: Mapping[str, bool]) -> list[str]:
    return [flag for flag, is_wanted in wanted.items() if is_wanted]


@contextlib.contextmanager
def helm_for(task: Task, name: str) -> Iterator[Helm]:
    require_known_driver(task.context.env)
    with private_folder("convoy-helm-") as folder:
        helm = Helm(name, folder, task.cluster.client.connection, task.deadline, task.redactor)
        try:
            yield helm
        finally:
            helm.stop()
