"""Reads what a bundle holds. Whatever the cluster refuses is noted, and the rest is still collected."""

from __future__ import annotations

import contextlib
import datetime
import functools
import json
import platform
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, by_severity
from ...module_utils._base.objects import Object, Ref, condition, dig, entries, epoch, event_time, is_true, ref_of
from ...module_utils._base.words import one_line
from ...module_utils._base.yaml_reader import read_documents
from ...module_utils._base.yaml_writer import dump
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._engine import Input, Options
from ...module_utils._kube import kinds
from ...module_utils._kube.container_output import secrets_of
from ...module_utils._kube.fields import content
from ...module_utils._kube.pod_specs import containers_of, covering_selector
from ...module_utils._translate.results import cause_record
from .._live.site import Live, resolve
from .._preflight.checks import CHECKS
from .._preflight.step import findings_of
from .._preflight.view import SiteView
from .._runs import BatchFailed, Run
from .._viya import expiry, installed, operator
from .quoting import Quoter

MOST_EVENTS, LOG_LINES, LOG_BYTES = 5000, 2000, 512 * 1024
_FETCHED_LOG_BYTES = 8 * 1024 * 1024
_RECENT_SECONDS = 900  # a container that crashes again and again is ready in between
# Those of the preflight that need no vars file.
_OF_ANY_CLUSTER = ("versions.support", "cluster.nodes", "cluster.api_services")
_OF_A_VIYA = ("versions.server", "versions.kubelets")
_T = TypeVar("_T")


class Collector:
    """All that it hands out is masked."""

    def __init__(self, run: Run, cluster: Cluster) -> None:
        self._run, self._cluster, self._namespace = run, cluster, run.settings.NAMESPACE
        self._unread: list[str] = []
        self._pods = self._list(kinds.PODS)
        self._events = sorted(self._list(kinds.EVENTS), key=event_time)
        self._viya = self._try("Viya's release", lambda: installed.installed_release(cluster, self._namespace))
        self._redactor = run.redactor
        found = self._try("The SASDeployment", lambda: installed.sas_deployments(cluster, self._namespace))
        self._sas_deployments = found or []
        known = [*self._pods, *self._list(kinds.CONFIG_MAPS), *self._sas_deployments]
        self._quoter = Quoter(run.redactor, self._secrets(self._namespace, self._pods), known)

    @property
    def unread(self) -> list[str]:
        return [self._redactor.mask(line) for line in self._unread]

    def diagnosis(self) -> Object:
        options = Options(timeout=0, fail_fast=False, keep_going=True, all_causes=True)
        try:
            report = self._run.aside().wait(self._namespace, Input(namespace=self._namespace), options)
            said, causes = report.message, list(map(cause_record, report.causes))
        except BatchFailed as failure:
            said, causes = str(failure).removeprefix(f"{self._namespace}: "), failure.result["causes"]
        masked: Object = self._redactor.mask_all({"summary": said.partition("\n")[0], "causes": causes})
        return masked

    def versions(self) -> Object:
        nodes = self._list(kinds.NODES)
        described = {}
        for key in ("kubeletVersion", "containerRuntimeVersion", "osImage"):
            described[key] = dict(Counter(str(dig(node, "status", "nodeInfo", key)) for node in nodes))
        images: set[str] = set()
        for pod in self._pods:
            images.update(container["image"] for container in containers_of(pod["spec"]))
        return {
            "kubernetes": self._cluster.client.version,
            "viya": self._viya._asdict() if self._viya else None,
            "convoy.k8s": _own_version(),
            "python": platform.python_version(),
            "nodes": described,
            "images": self._redactor.mask_all(sorted(images)),
        }

    def findings(self) -> list[Object]:
        run = self._run.aside()
        today = datetime.date.today()
        ids = set(_OF_ANY_CLUSTER)
        found: list[Finding] = []
        if viya := self._viya:  # what runs there counts, whatever the variables name
            release = self._try("Viya's release", lambda: run.settings.table.find(viya.version, viya.cadence))
            run = run.at(resolve(run.settings, Live(settled={"V4_CFG_CADENCE_NAME": viya.cadence}, release=release)))
            ids.update(_OF_A_VIYA)
            found += self._try("The Secrets", lambda: expiry.findings(self._cluster, self._namespace, today)) or ()
        site = SiteView(run, today)
        site.connected = self._cluster
        for check in CHECKS:
            if check.id in ids:
                found += findings_of(check, site)
        return [self._redactor.mask_all(finding.as_record()) for finding in by_severity(found)]

    def files(self) -> Iterator[tuple[str, Callable[[], str]]]:
        """Each name, and a way to its content. The most telling come first, since the size limit cuts off the end."""
        troubled = _in_turns([pod for pod in self._pods if self._is_troubled(pod)])
        yield "pods.txt", self._pod_table
        yield "events.txt", self._event_table
        for obj in self._sas_deployments:
            yield f"sasdeployment-{obj['metadata']['name']}.yaml", functools.partial(self._sas_deployment_text, obj)
        yield from self._operator_files() if self._sas_deployments else ()
        for pod in troubled:
            yield from self._pod_files("pods", pod, self._quoter)

    def _operator_files(self) -> Iterator[tuple[str, Callable[[], str]]]:
        """It may run in Viya's namespace, or in one of its own."""
        for namespace in dict.fromkeys((self._namespace, self._run.settings.V4_DEPLOYMENT_OPERATOR_NAMESPACE)):
            if pods := self._try(f"The operator in {namespace}", functools.partial(self._operator_pods, namespace)):
                quoter = Quoter(self._redactor, self._secrets(namespace, pods), pods)
                for pod in pods:
                    yield from self._pod_files("operator", pod, quoter)
                return
        self._unread.append("The operator's log: no Pod of it was found. Set V4_DEPLOYMENT_OPERATOR_NAMESPACE.")

    def _operator_pods(self, namespace: str) -> list[Object]:
        deployment = self._cluster.client.find(kinds.DEPLOYMENTS.path(namespace, operator.NAME))
        selector = covering_selector([deployment]) if deployment else ""
        pods = (
            reads.list_all(self._cluster.client, kinds.PODS, namespace, {"labelSelector": selector}) if selector else []
        )
        return [pod for pod in pods if pod["metadata"]["name"].startswith(operator.NAME)]

    def _pod_files(self, folder: str, pod: Object, quoter: Quoter) -> Iterator[tuple[str, Callable[[], str]]]:
        name = pod["metadata"]["name"]
        yield f"{folder}/{name}/pod.yaml", lambda: dump(quoter.pod(pod))
        if not quoter.may_quote(pod):
            self._unread.append(f"The logs of Pod {name}: its Secrets could not be read to mask them.")
            return
        for container, previous in _runs(pod):
            file = f"{container}.previous.log" if previous else f"{container}.log"
            yield f"{folder}/{name}/{file}", functools.partial(self._log, ref_of(pod), container, previous)

    def _sas_deployment_text(self, obj: Object) -> str:
        """Of the user's files, only the names."""
        shown = self._redactor.pair(None, content(obj, with_status=True))[1]
        if names := dig(obj, "spec", "userContent", "files"):
            shown["spec"]["userContent"] = {"files": sorted(names)}
        return dump(shown)

    def _is_troubled(self, pod: Object) -> bool:
        if dig(pod, "status", "phase") == "Succeeded":
            return False
        ends = (epoch(dig(status, "lastState", "terminated", "finishedAt")) for status in _statuses(pod))
        return not _is_ready(pod) or any(self._cluster.client.now() - end < _RECENT_SECONDS for end in ends if end)

    def _pod_table(self) -> str:
        rows = [("NAME", "PHASE", "READY", "RESTARTS", "NODE")]
        for pod in self._pods:
            restarts = sum(status.get("restartCount", 0) for status in _statuses(pod))
            phase, node = dig(pod, "status", "phase") or "-", dig(pod, "spec", "nodeName") or "-"
            rows.append((pod["metadata"]["name"], phase, "yes" if _is_ready(pod) else "no", str(restarts), node))
        return "".join("\t".join(row) + "\n" for row in rows)

    def _event_table(self) -> str:
        if len(self._events) > MOST_EVENTS:
            self._unread.append(f"The oldest {len(self._events) - MOST_EVENTS} events: {MOST_EVENTS} are kept.")
        pods = {pod["metadata"]["name"]: pod for pod in self._pods}
        lines = []
        for event in self._events[-MOST_EVENTS:]:
            about = event.get("involvedObject") or {}
            pod = pods.get(about.get("name")) if about.get("kind") == "Pod" else None
            quotable = self._quoter.event_of(pod, event) if pod else event
            message = str(quotable.get("message") or "")
            when = datetime.datetime.fromtimestamp(event_time(event), datetime.timezone.utc).strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            )
            head = f"{when}\t{event.get('type')}\t{about.get('kind')} {about.get('name')}\t{event.get('reason')}"
            lines.append(f"{head}\tx{event.get('count') or 1}\t{one_line(self._redactor.mask(message))}\n")
        return "".join(lines)

    def _log(self, pod: Ref, container: str, previous: bool) -> str:
        query = {
            "container": container,
            "previous": "true" if previous else "",
            "tailLines": LOG_LINES,
            "limitBytes": _FETCHED_LOG_BYTES,
        }
        path, what = f"{kinds.PODS.path(pod.namespace, pod.name)}/log", f"A log of {container} in Pod {pod.name}"
        text = self._try(what, lambda: self._cluster.client.text(path, query)) or ""
        # Only whole lines are kept, since a secret that is cut in two would not be recognised.
        if len(text.encode()) >= _FETCHED_LOG_BYTES - 4:
            text = text.rpartition("\n")[0]
            self._unread.append(f"{what}: its last lines are missing, as the others are so long.")
        if len(text) > LOG_BYTES:
            text = text[-LOG_BYTES:].partition("\n")[2]
        return self._redactor.mask(text)

    def _secrets(self, namespace: str, pods: list[Object]) -> dict[str, Object]:
        """Read only to be masked. Someone who may not list them may still get those that the Pods name."""
        named: set[str] = set()
        for pod in pods:
            named.update(secrets_of(pod))
        query = {"fieldSelector": "type!=helm.sh/release.v1"}
        client = self._cluster.client
        listed = self._try("The secrets, to mask them", lambda: reads.list_all(client, kinds.SECRETS, namespace, query))
        if listed is not None:
            secrets: dict[str, Object] = {name: {} for name in named}  # empty for one that does not exist
            secrets.update({secret["metadata"]["name"]: secret for secret in listed})
            return secrets
        found = {}
        for name in named:
            with contextlib.suppress(ConvoyError):
                found[name] = client.find(kinds.SECRETS.path(namespace, quote(name, safe=""))) or {}
        return found

    def _list(self, resource: Resource) -> list[Object]:
        namespace = self._namespace if resource.namespaced else ""
        what = f"The {resource.plural}"
        return self._try(what, lambda: reads.list_all(self._cluster.client, resource, namespace)) or []

    def _try(self, what: str, read: Callable[[], _T]) -> _T | None:
        try:
            return read()
        except ConvoyError as error:
            self._unread.append(f"{what}: {one_line(error.problem)}")
            return None


def _statuses(pod: Object) -> list[Object]:
    return [*entries(pod, "status", "initContainerStatuses"), *entries(pod, "status", "containerStatuses")]


def _is_ready(pod: Object) -> bool:
    return is_true(condition(pod, "Ready"))


def _runs(pod: Object) -> Iterator[tuple[str, bool]]:
    """Each container that has a log, and whether that is of its previous run."""
    for status in _statuses(pod):
        if dig(status, "state", "running") or dig(status, "state", "terminated"):
            yield status["name"], False
        if dig(status, "lastState", "terminated"):
            yield status["name"], True


def _in_turns(pods: list[Object]) -> list[Object]:
    """One Pod of each workload before a second of any."""
    seen: defaultdict[str, int] = defaultdict(int)

    def turn(pod: Object) -> int:
        owner = pod["metadata"].get("generateName") or pod["metadata"]["name"]
        seen[owner] += 1
        return seen[owner]

    return sorted(pods, key=turn)


def _own_version() -> str:
    """An installed collection has MANIFEST.json, and a checkout galaxy.yml."""
    root = Path(__file__).parents[3]
    if (root / "MANIFEST.json").exists():
        return str(json.loads((root / "MANIFEST.json").read_text())["collection_info"]["version"])
    return str(read_documents((root / "galaxy.yml").read_text(), "galaxy.yml")[0].value["version"])
