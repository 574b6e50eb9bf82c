"""give_up_after on a fake clock: first its rules, and then the signs that it reads from Pods."""

import time
from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._base.reasons import Reason
from ansible_collections.convoy.k8s.plugins.module_utils._engine.explain.containers import Container, container_cause
from ansible_collections.convoy.k8s.plugins.module_utils._engine.explain.crashes import _doubt_of, may_be_unsteady
from ansible_collections.convoy.k8s.plugins.module_utils._engine.explain.evidence import Evidence
from ansible_collections.convoy.k8s.plugins.module_utils._engine.explain.signs import (
    Crash,
    Signs,
    _runs_to_an_end,
    of_item,
)
from ansible_collections.convoy.k8s.plugins.module_utils._engine.explain.workloads import Owners
from ansible_collections.convoy.k8s.plugins.module_utils._engine.model import Cause, Item
from ansible_collections.convoy.k8s.plugins.module_utils._engine.watch.stalls import StallDetector
from ansible_collections.convoy.k8s.plugins.module_utils._kube.kinds import PODS
from support import objects as o

STEP = 2


def gives_up_at(signs_at, limit=60, until=20000):
    patience = StallDetector(limit, 0)
    return next((now for now in range(0, until, STEP) if patience.is_stalled(signs_at(now), now)), None)


def starts(run):
    """When a kubelet starts a container that always crashes after `run` seconds."""
    at, pause = 0, 10
    while True:
        yield at
        at, pause = at + run + pause, min(2 * pause, 300)


def crashing(now, run=1, cured_at=None):
    """Its signs at that time. A run that begins once it is cured lasts."""
    for restarts, start in enumerate(starts(run)):
        if start > now:
            return Signs(crashes={"c": Crash(restarts - 1, None, run)})
        is_cured = cured_at is not None and start >= cured_at
        if is_cured and now > start:
            break
        if now < start + run:
            return Signs(crashes={"c": Crash(restarts, now - start, run)} if restarts else {})
    return None


@pytest.mark.parametrize(
    ("signs_at", "expected"),
    [
        (lambda now: [Signs()], 60),
        (lambda now: [Signs(Counter(ready=min(now // 50, 3)))], 210),
        (lambda now: [Signs(Counter(ready=now // 10 % 2))], 70),
        (lambda now: [Signs(is_working=20 <= now < 520)], 560),
        (lambda now: [Signs(is_working=True)], None),
        (lambda now: [crashing(now)], 60),
        # Progress at 700 s. The next try is at 916 s, and has failed a second later.
        (lambda now: [crashing(now), Signs(Counter(ready=min(now // 50, 14)))], 918),
        (lambda now: [Signs(crashes={"c": Crash(7)})], 600),
    ],
    ids=["nothing", "progress", "flapping", "pull", "long Job", "crash loop", "long back-off", "never retried"],
)
def test_when_it_gives_up(signs_at, expected):
    assert gives_up_at(signs_at) == expected


@example(limit=66, run=63, first_up=0)  # the run that was under way ends late, and the longest pause follows
@given(st.integers(1, 600), st.integers(1, 120), st.integers(0, 3000))
def test_chain_of_crashing_services_is_left_alone(limit, run, first_up):
    """Each is cured when the one before it is up, however long its kubelet has come to back off by then."""
    up_at = [first_up]
    for _service in range(8):
        up_at.append(next(start for start in starts(run) if start >= up_at[-1]) + 1)

    def signs_at(now):
        services = (crashing(now, run, cured_at) for cured_at in up_at[:-1])
        up = Signs(Counter(ready=sum(at <= now for at in up_at)), is_working=now < first_up + STEP)
        return [up, *filter(None, services)]

    has_time = limit > run + STEP  # or the first run of each has not even ended
    assert gives_up_at(signs_at, limit) >= (up_at[-1] if has_time else 0)


def test_being_ready_between_crashes_is_news_once_and_staying_ready_once_more():
    def ends_at(is_ready):
        patience = StallDetector(60, 0)
        for now in range(1000):
            patience.see_unready(["other"] + ["web"] * (not is_ready(now)), now)
            if patience.is_stalled([], now):
                return now
        return None

    assert ends_at(lambda now: now % 20 in (5, 6)) == 67
    assert ends_at(lambda now: now % 20 in (5, 6) or now >= 50) == 119


def test_denied_image_counts_only_while_it_lasts():
    patience, doomed = StallDetector(60, 0), Signs(doom=Cause(Reason.IMAGE, "no"))
    seen = {0: doomed, 50: Signs(), 55: doomed, 110: doomed, 115: doomed}
    assert [patience.doomed({"web": signs}, now) for now, signs in seen.items()] == [[], [], [], [], ["web"]]


NOW = 1_800_000_000


def ago(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(NOW - seconds))


class Seen(Evidence):
    """A stand-in for the cluster, with one Pod and the events of these reasons."""

    def __init__(self, pod, reasons):
        super().__init__(None, {})
        about = {"uid": "u", "fieldPath": "spec.containers{main}"}
        self._all = {"Pod": [pod]}
        self._all["Event"] = [{"reason": name, "involvedObject": about, "lastTimestamp": ago(600)} for name in reasons]

    def now(self):
        return NOW

    def objects(self, resource, namespace, metadata_only=False, fieldSelector="", **query):
        wanted = "Failed" if fieldSelector == "type=Warning" else fieldSelector.partition("=")[2]
        return [obj for obj in self._all.get(resource.kind, []) if obj.get("reason", "").startswith(wanted)]


def pod_with(state, age=300, restarts=0, node="n", **container):
    pod = o.pod(pod={"nodeName": node, "restartPolicy": "Always"}, **container)
    pod["metadata"] |= {"namespace": "ns", "uid": "u", "creationTimestamp": ago(age)}
    last = {"terminated": {"exitCode": 1}} if restarts else {}
    statuses = [{"name": "main", "state": state, "restartCount": restarts, "lastState": last}] if node else []
    scheduled = {"type": "PodScheduled", "status": str(bool(node)), "lastTransitionTime": ago(age)}
    return {**pod, "status": {"phase": "Running", "conditions": [scheduled], "containerStatuses": statuses}}


CREATING, RUNNING = {"waiting": {"reason": "ContainerCreating"}}, {"running": {"startedAt": ago(200)}}
SLOW_START = {"startupProbe": {"failureThreshold": 30, "periodSeconds": 10}}


@pytest.mark.parametrize(
    ("pod", "events", "holds"),
    [
        (pod_with(CREATING), ["Pulling"], True),
        (pod_with(CREATING), ["FailedMount", "Pulling"], True),
        (pod_with({"waiting": {"reason": "ImagePullBackOff"}}), ["Pulling"], False),
        (pod_with(CREATING, age=30), [], True),
        (pod_with(CREATING, age=30), ["FailedMount"], False),
        (pod_with(CREATING), [], False),
        (pod_with({}, node=""), ["FailedScheduling"], False),
        (pod_with({}, node=""), ["FailedScheduling", "TriggeredScaleUp"], True),
        (pod_with({}, node=""), ["Nominated"], True),
        (pod_with(RUNNING), [], False),
        (pod_with(RUNNING, **SLOW_START), [], True),
        (pod_with(RUNNING, restarts=3, **SLOW_START), [], False),
        (pod_with(RUNNING, readinessProbe={"initialDelaySeconds": 240}), [], True),
        (pod_with(RUNNING, readinessProbe={"initialDelaySeconds": 120}), [], False),
    ],
)
def test_what_holds_the_clock(pod, events, holds):
    evidence, item = Seen(pod, events), Item.found(pod, PODS)
    assert of_item(item, Owners(evidence, "ns"), evidence).is_working == holds


def ended(code, seconds_ago, lasted=1):
    return {"terminated": {"exitCode": code, "startedAt": ago(seconds_ago + lasted), "finishedAt": ago(seconds_ago)}}


@pytest.mark.parametrize(
    ("states", "holds"),
    [
        ([RUNNING], True),
        ([ended(0, 50)], True),  # its sidecars are stopping, or the Job controller has yet to say so
        ([ended(0, 100)], False),
        ([ended(0, 100), RUNNING], True),
        ([ended(1, 100), RUNNING], False),
    ],
)
def test_pod_of_a_job_holds_the_clock_while_it_can_succeed(states, holds):
    pod = pod_with({})
    pod["metadata"]["ownerReferences"] = [{"kind": "Job", "uid": "j"}]
    pod["spec"]["terminationGracePeriodSeconds"] = 40
    pod["status"]["containerStatuses"] = [{"name": f"c{n}", "state": state} for n, state in enumerate(states)]
    assert _runs_to_an_end(pod, NOW) == holds


@pytest.mark.parametrize(
    ("running_for", "said", "reason"),
    [(10, "failed: 503", "exited"), (30, "failed: 503", "probe"), (30, "errored: in CONTAINER_EXITED state", "exited")],
)
def test_crash_says_more_than_a_probe_until_a_run_lasts_longer(running_for, said, reason):
    pod = pod_with({"running": {"startedAt": ago(running_for)}}, restarts=2)
    status = {**pod["status"]["containerStatuses"][0], "lastState": ended(1, 60, lasted=15)}
    event = {"involvedObject": {"fieldPath": "spec.containers{main}"}, "message": f"Readiness probe {said}"}
    assert container_cause(Container(pod, "web", status, False, [event], NOW)).reason.value == reason


@pytest.mark.parametrize(("policy", "expected"), [("Always", True), (None, False)])
def test_sidecar_without_a_probe_may_be_crashing_too(policy, expected):
    pod = pod_with(RUNNING, readinessProbe={"periodSeconds": 1})
    pod["spec"]["initContainers"] = [{"name": "side", "restartPolicy": policy}]
    pod["status"]["initContainerStatuses"] = [{"name": "side", "state": ended(0, 1)}]
    item = Item.found(pod, PODS)
    assert (may_be_unsteady(item), bool(_doubt_of(pod, NOW))) == (expected, expected)


@pytest.mark.parametrize(("started", "told", "expected"), [(5, 5, False), (9, 1, True), (30, 22, False), (2, 2, True)])
def test_node_that_told_of_a_start_late_gets_longer_to_tell_of_a_crash(started, told, expected):
    pod = pod_with({"running": {"startedAt": ago(started)}})
    pod["metadata"]["managedFields"] = [{"manager": "kubelet", "subresource": "status", "time": ago(told)}]
    assert bool(_doubt_of(pod, NOW)) == expected
