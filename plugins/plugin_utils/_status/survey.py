"""Reads the state of a Viya, topic by topic. What the cluster refuses is unknown, and the rest is still read."""

from __future__ import annotations

import contextlib
import datetime
import functools
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, failure, or_passed, passed, unknown, warning
from ...module_utils._base.objects import Object, condition, dig, epoch, is_true, number
from ...module_utils._base.quantities import amount
from ...module_utils._base.words import count, one_line, some
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._cluster.errors import ApiError
from ...module_utils._engine import Input, Options
from ...module_utils._kube.kinds import CLAIMS, NODES, PODS, SAS_DEPLOYMENT
from ...module_utils._kube.pod_specs import has_ended
from ...module_utils._kube.resources import usage
from ...module_utils._translate.results import cause_record
from .._preflight import node_checks
from .._runs import BatchFailed, Run
from .._versions import compatibility, upgrades
from .._versions.compatibility import describe
from .._versions.lifecycle import standard_support_ends, support_for
from .._versions.minors import parse_minor
from .._versions.releases import ViyaRelease
from .._viya import backup, expiry, installed, readiness
from .._viya.installed import ViyaBuild
from .._viya.recipe import CAS

_Topic = tuple[Any, Iterable[Finding]]
_LOOK_ONCE = Options(timeout=0, fail_fast=False, keep_going=True, all_causes=True)
_CAUSES_TOLD, _BACKUPS_LISTED = 3, 10
_CROWDED = Fraction(9, 10)
_GIB = 2**30


class Survey:
    def __init__(self, run: Run, cluster: Cluster) -> None:
        self._run, self._cluster, self._settings = run.aside(), cluster, run.settings
        self._namespace, self._minor = run.settings.NAMESPACE, parse_minor(cluster.client.version)
        self._now = cluster.client.now()
        self._today = datetime.datetime.fromtimestamp(self._now, datetime.timezone.utc).date()

    def read(self) -> tuple[Object, list[Finding]]:
        """By topic, with None for one that could not be read. A finding's id is that of its topic."""
        data, findings = {}, []
        for topic, (subject, read) in TOPICS.items():
            try:
                data[topic], found = read(self)
            except ConvoyError as error:
                is_forbidden = isinstance(error, ApiError) and error.status == 403
                fix = "Grant this user that right." if is_forbidden else error.next_step
                data[topic], found = None, [unknown(f"{subject} could not be read: {one_line(error.problem)}", fix)]
            findings += [finding._replace(id=topic) for finding in found]
        return data, findings

    def release(self) -> _Topic:
        build, release = self._installed
        stated = None
        with contextlib.suppress(ApiError):  # told under readiness
            stated = next((dig(obj, "status", "supportEnd") for obj in self._sas_deployments), None)
        end, about = _day(stated), ""
        if end is None:
            end, about = standard_support_ends(release), "about "
        data = {**build._asdict(), "end_of_support": end and end.isoformat(), "end_is_estimated": bool(end and about)}
        said = f"Viya is {release}, build {build.build}."
        if end is None:
            return data, [unknown(f"{said} The end of its support is not known.", "See my.sas.com.")]
        said += f" Its standard support {'ended' if end < self._today else 'ends'} {about or 'on '}{end}."
        is_near = (end - self._today).days <= self._settings.status_notice_days
        return data, [warning(said, "Update it.") if is_near else passed(said)]

    def kubernetes(self) -> _Topic:
        version = self._cluster.client.version
        support = support_for(self._minor, self._settings.PROVIDER, version, self._today)
        data: Object = {"version": version, "support": support.message, "min": None, "max": None, "fits": None}
        try:
            _build, release = self._installed
        except ConvoyError:
            return data, [unknown(f"Kubernetes is {version}; whether it fits Viya's release is not known.")]
        verdict, described = compatibility.judge(release, self._minor, self._settings.table), describe(release)
        data |= {"min": described["min"], "max": described["max"], "fits": verdict.supported}
        level = {True: Level.PASS, False: Level.FAIL, None: Level.UNKNOWN}[verdict.supported]
        return data, [
            Finding(level, verdict.message, verdict.advice),
            *([warning(support.message)] * bool(support.ending)),
        ]

    def readiness(self) -> _Topic:
        """By the same list as `verify`, looked at once."""
        if installed.is_stopped(self._cluster, self._namespace):
            error = readiness.stopped(self._settings)
            return {"state": "stopped", "causes": []}, [warning(error.problem, error.next_step)]
        essentials = list(readiness.essentials(self._run))
        causes: dict[str, Object] = {}
        doubts = []
        try:
            if self._sas_deployments:
                essentials.insert(0, ("The SASDeployment", Input(namespace=self._namespace), [SAS_DEPLOYMENT]))
        except ApiError as error:
            doubts.append(unknown(f"The SASDeployment could not be read: {error}", "Grant this user that right."))
        for what, given, kinds in essentials:
            try:
                report = self._run.wait(what, given, _LOOK_ONCE, kinds)
                causes |= {cause.text: cause_record(cause) for cause in report.causes if cause.text not in causes}
            except BatchFailed as refusal:
                doubts.append(unknown(one_line(str(refusal))))
        state = "not ready" if causes else "unknown" if doubts else "ready"
        found = [
            failure(" ".join([cause["cause"], *cause.get("log", ())[-3:]]), cause.get("next_step", ""))
            for cause in list(causes.values())[:_CAUSES_TOLD]
        ]
        if len(causes) > _CAUSES_TOLD:
            found.append(failure(f"And {count(len(causes) - _CAUSES_TOLD, 'more cause')}.", "The report has them all."))
        with contextlib.suppress(ConvoyError):
            found += [failure(line, "") for line in readiness.failing_checks(self._run, self._cluster) if causes]
        return {"state": state, "causes": list(causes.values())}, or_passed([*found, *doubts], "Viya is ready.")

    def backups(self) -> _Topic:
        taken, cron_jobs = backup.history(self._run), backup.schedules(self._cluster, self._namespace)
        schedules = [
            {
                "name": obj["metadata"]["name"],
                "schedule": obj["spec"]["schedule"],
                "suspended": bool(obj["spec"].get("suspend")),
            }
            for obj in cron_jobs
        ]
        good = next((one for one in reversed(taken) if one.is_good), None)
        ended = [one for one in taken if not one.is_under_way]
        hours = round((self._now - epoch(good.time)) / 3600, 1) if good else None
        now = f"Take one: {self._settings.command_for('backup')}."
        if good and hours is not None:
            said = f"The last good backup is {good.id}, {_age(hours)} old."
            found = [warning(said, now) if hours > self._settings.status_backup_max_hours else passed(said)]
        else:
            found = [warning("No Job in the namespace tells of a good backup.", now)]
        if ended and not ended[-1].is_good:
            log = f"Read its log: kubectl -n {self._namespace} logs job/{ended[-1].job} --all-containers"
            found.append(warning(f"The latest backup, by the Job {ended[-1].job}, is {ended[-1].status}.", log))
        is_suspended = all(one["suspended"] for one in schedules)
        if is_suspended:
            why = (
                f"the CronJob {some(one['name'] for one in schedules)} is suspended"
                if schedules
                else "there is no CronJob"
            )
            found.append(warning(f"No backup is scheduled: {why}.", "Schedule one by a transformer in site-config."))
        listed = [one._asdict() for one in reversed(taken[-_BACKUPS_LISTED:])]
        data = {"last_good": good and good._asdict(), "age_hours": hours, "suspended": is_suspended}
        return {**data, "schedules": schedules, "jobs": listed}, found

    def expiry(self) -> _Topic:
        ends = list(expiry.endings(self._cluster, self._namespace, self._today, self._settings.status_notice_days))
        data: Object = dict.fromkeys(("licence", "ingress_certificate", "ca_certificate"))
        for name, day, _finding in ends:
            data[name] = min(filter(None, (data[name], day and day.isoformat())), default=None)
        lacking = [] if any(one.name == "licence" for one in ends) else [unknown("There is no Secret sas-license.")]
        return data, [*(one.finding for one in ends), *lacking]

    def cas(self) -> _Topic:
        resource = self._cluster.discovery.find_in_group(CAS["group"], CAS["kind"])
        servers, found = [], []
        for obj in self._list(resource) if resource else ():
            name = obj["metadata"]["name"]
            pods = [pod for pod in self._pods if dig(pod, "metadata", "labels", "casoperator.sas.com/server") == name]
            ready, is_down = sum(is_true(condition(pod, "Ready")) for pod in pods), bool(dig(obj, "spec", "shutdown"))
            workers, spare = number(obj, "spec", "workers"), number(obj, "spec", "backupControllers")
            servers.append(
                {
                    "name": name,
                    "workers": workers,
                    "backup_controllers": spare,
                    "shutdown": is_down,
                    "pods": len(pods),
                    "ready": ready,
                }
            )
            said = (
                f"CAS {name} is shut down."
                if is_down
                else f"CAS {name} has {ready} of {count(1 + spare + workers, 'Pod')} ready."
            )
            found.append(passed(said) if is_down or ready >= 1 + spare + workers else warning(said))
        return servers, or_passed(found, "There is no CAS server.")

    def claims(self) -> _Topic:
        """Whether one that is Pending matters is told under readiness."""
        claims = [
            {
                "name": obj["metadata"]["name"],
                "phase": dig(obj, "status", "phase"),
                "size": dig(obj, "status", "capacity", "storage")
                or dig(obj, "spec", "resources", "requests", "storage"),
                "class": dig(obj, "spec", "storageClassName"),
                "access_modes": dig(obj, "spec", "accessModes"),
            }
            for obj in self._list(CLAIMS)
        ]
        unbound = [f"{one['name']} ({one['phase']})" for one in claims if one["phase"] != "Bound"]
        size = sum(amount(one["size"]) or 0 for one in claims) / _GIB
        said = f"{count(len(claims), 'claim')} of {float(size):,.0f} GiB"
        if unbound:
            return claims, [warning(f"{said}; not bound: {some(unbound, 5)}.", "See kubectl describe pvc.")]
        return claims, [passed(f"{said}, all bound.")]

    def capacity(self) -> _Topic:
        nodes = node_checks.usable(reads.list_all(self._cluster.client, NODES, ""))
        data: Object = {"nodes": len(nodes)}
        for key, resource, unit in (("cpu", "cpu", 1), ("memory_gib", "memory", _GIB)):
            requested = sum(usage(pod, resource) for pod in self._pods if not has_ended(pod))
            allocatable = sum(amount(dig(node, "status", "allocatable", resource)) or 0 for node in nodes)
            data[key] = {
                "requested": round(float(requested / unit), 1),
                "allocatable": round(float(allocatable / unit), 1),
            }
        cpu, memory = data["cpu"], data["memory_gib"]
        said = (
            f"Its Pods request {cpu['requested']:g} of {cpu['allocatable']:g} CPUs and {memory['requested']:g} of "
            f"{memory['allocatable']:g} GiB, on {count(len(nodes), 'usable node')}."
        )
        is_crowded = any(one["requested"] > _CROWDED * one["allocatable"] for one in (cpu, memory))
        return data, [
            warning(said, "Add nodes, unless the pools scale up by themselves.") if is_crowded else passed(said)
        ]

    def upgrade(self) -> _Topic:
        _build, release = self._installed
        table = self._settings.table
        path = upgrades.onwards(upgrades.VersionPair(release, self._minor), table)
        if not path["possible"]:
            return path, [unknown(path["message"])]
        if not path["steps"]:
            return path, [passed(f"No later {release.cadence} release has a known range (data of {table.as_of}).")]
        steps = " ".join(f"{number}. {step['text']}" for number, step in enumerate(path["steps"], 1))
        return path, [passed(f"The next steps: {steps}")]

    @functools.cached_property
    def _installed(self) -> tuple[ViyaBuild, ViyaRelease]:
        if build := installed.installed_release(self._cluster, self._namespace):
            return build, self._settings.table.find(build.version, build.cadence)
        raise ConvoyError("no ConfigMap in the namespace records a release.", "Deploy Viya to its end.")

    @functools.cached_property
    def _sas_deployments(self) -> list[Object]:
        return installed.sas_deployments(self._cluster, self._namespace)

    @functools.cached_property
    def _pods(self) -> list[Object]:
        return self._list(PODS)

    def _list(self, resource: Resource) -> list[Object]:
        return reads.list_all(self._cluster.client, resource, self._namespace)


TOPICS: dict[str, tuple[str, Callable[[Survey], _Topic]]] = {
    "readiness": ("Whether Viya is ready", Survey.readiness),
    "release": ("Viya's release", Survey.release),
    "kubernetes": ("The version of Kubernetes", Survey.kubernetes),
    "backups": ("The backups", Survey.backups),
    "expiry": ("The licence and the certificates", Survey.expiry),
    "cas": ("CAS", Survey.cas),
    "claims": ("The claims", Survey.claims),
    "capacity": ("What is requested of the nodes", Survey.capacity),
    "upgrade": ("The versions for an upgrade", Survey.upgrade),
}


def _day(text: object) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(str(text)[:10])
    except ValueError:
        return None


def _age(hours: float) -> str:
    return count(round(hours), "hour") if hours < 48 else count(round(hours / 24), "day")
