"""Finds workloads that look ready only because a crashing container has not crashed yet, or not again.

Kubernetes calls a container without a readiness probe ready as soon as it runs, and so for a moment in each turn of a
crash loop. Such a container has to stay up for some seconds before its workload is believed.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ..._base.deadline import Deadline
from ..._base.objects import Object, condition, dig, entries, epoch, revision
from ..._cluster.client import Client
from ..kinds import JOB, WORKLOADS
from ..model import Item
from .evidence import Blindness, Evidence
from .workloads import Owners, covering_selector

STEADY_SECONDS = 10
# The kubelet takes one or two seconds to notice an exit and report it, and timestamps lose up to another.
FIRST_START_SECONDS = 4
UNSTEADY = "a container without a readiness probe has only just started"
_UNCHECKED = "{why}, so a container without a readiness probe may be crashing unseen. {step}, or add a probe."
_MOST_LAG = 15
_SECONDS, _THREADS, _TRIES = 5, 4, 3


class Steadiness:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._steady: dict[Item, int] = {}  # at which revision; a crash changes the workload's status

    def unsteady(self, items: list[Item]) -> set[Item]:
        by_namespace: dict[str, dict[Item, Object]] = {}
        for item in items:
            if item.live and self._steady.get(item) != revision(item.live) and may_be_unsteady(item):
                by_namespace.setdefault(item.ref.namespace, {})[item] = item.live
        found = set()
        with ThreadPoolExecutor(_THREADS) as pool:
            for members, seen in zip(by_namespace.values(), pool.map(self._look, by_namespace.items())):
                for item, obj in members.items():
                    is_unsteady = self._has_just_changed(obj) if isinstance(seen, Blindness) else item in seen
                    if is_unsteady:
                        found.add(item)
                        continue
                    self._steady[item] = revision(obj)
                    if isinstance(seen, Blindness):
                        item.warn(_UNCHECKED.format(why=seen.why, step=seen.step))
        return found

    def _look(self, group: tuple[str, dict[Item, Object]]) -> set[Item] | Blindness:
        namespace, members = group
        labels = {namespace: covering_selector(list(members.values()))}
        for _try in range(_TRIES):
            evidence = Evidence(self._client.within(Deadline(_SECONDS)), labels)
            owners, has_time = Owners(evidence, namespace), not self._client.deadline.passed
            pods = {item: owners.pods(obj) for item, obj in members.items()}
            if evidence.is_complete or evidence.forbidden or self._client.deadline.passed:
                break
        if not evidence.is_complete:
            return evidence.blindness
        unsteady = set()
        for item in members:
            if any(_is_unsteady(pod, evidence.now(), has_time) for pod in pods[item]):
                unsteady.add(item)
        return unsteady

    def _has_just_changed(self, workload: Object) -> bool:
        """Without its Pods there is only its own status, which a crash loop keeps changing."""
        return not self._client.deadline.passed and self._client.now() - _status_time(workload) < STEADY_SECONDS


def may_be_unsteady(item: Item) -> bool:
    if item.ref.type == JOB or item.ref.type not in WORKLOADS or dig(item.live, "spec", "replicas") == 0:
        return False
    spec = dig(item.live, "spec", "template", "spec") or dig(item.live, "spec")
    return any(not container.get("readinessProbe") for container in _lasting_containers(spec))


def _lasting_containers(spec: Object) -> list[Object]:
    sidecars = [init for init in entries(spec, "initContainers") if init.get("restartPolicy") == "Always"]
    return [*entries(spec, "containers"), *sidecars]


def _status_time(obj: Object) -> float:
    writes = (entry for entry in entries(obj, "metadata", "managedFields") if entry.get("subresource") == "status")
    return max((epoch(entry.get("time")) for entry in writes), default=0.0)


def _seconds_to_prove(status: Object, lag: float, has_time: bool) -> float:
    """How long a container must have run. Once time is up, only one that has restarted is doubted."""
    has_restarted = status.get("restartCount")
    if not has_time:
        return STEADY_SECONDS if has_restarted else 0
    return (STEADY_SECONDS if has_restarted else FIRST_START_SECONDS) + 2 * lag


def _is_unsteady(pod: Object, now: float, has_time: bool) -> bool:
    if dig(pod, "status", "phase") != "Running" or pod["spec"].get("restartPolicy") != "Always":
        return False
    lasting = {container["name"]: container for container in _lasting_containers(pod["spec"])}
    probed = {name for name, container in lasting.items() if container.get("readinessProbe")}
    reported = (*entries(pod, "status", "containerStatuses"), *entries(pod, "status", "initContainerStatuses"))
    statuses = [status for status in reported if status["name"] in lasting]
    starts = [epoch(dig(status, "state", "running", "startedAt")) for status in statuses]
    if probed or any(container.get("startupProbe") for container in lasting.values()):
        starts.append(epoch(condition(pod, "ContainersReady").get("lastTransitionTime")))
    # A busy kubelet that was late in telling of the start will be as late in telling of a crash.
    lag = min(max(_status_time(pod) - max(starts, default=now) - 1, 0), _MOST_LAG)
    for status, started in zip(statuses, starts):
        if status["name"] in probed:
            continue
        # One that is not running has ended, and the workload's status lags behind.
        if not started or now - started < _seconds_to_prove(status, lag, has_time):
            return True
    return False
