"""Kubernetes calls a container without a readiness probe ready whenever it runs, even if it is about to crash."""

import json
import time

import pytest

from lab.api import until
from support import objects as o
from support.helm_runs import Releases, own_chart

SLOW = o.deployment("slow", delay=1000)
FAILING = o.job(exit_code=3)
LATER = 3600  # a start that lies ahead is one that has only just happened, however slow this machine is


def stamp(in_seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + in_seconds))


def report_start(space, in_seconds, restarts):
    """As a node would, of the container of `web`. Those of the simulated node have been running for years."""
    [pod] = space.list("pods")
    started = stamp(in_seconds)
    state = {"running": {"startedAt": started}}
    status = {**pod["status"]["containerStatuses"][0], "state": state, "restartCount": restarts}
    if restarts:
        status["lastState"] = {"terminated": {"exitCode": 1, "startedAt": started, "finishedAt": started}}
    space.patch("pods", f"{pod['metadata']['name']}/status", {"status": {"containerStatuses": [status]}})


def test_container_without_a_probe_that_crashes_at_once_is_not_green(real):
    crashing = (o.deployment(f"web-{n}", script="exit 1") for n in range(3))
    result = real.apply(*crashing, give_up_after=6, wait_timeout=300)
    assert (result.summary["ready"], "exit code 1" in result.error()) == (0, True)


def test_moment_between_two_crashes_is_not_green(real):
    crashing = o.deployment(script="sleep 4; exit 1")
    real.apply(crashing, wait=False).ok()
    until(real.runs_again)
    assert "crashes with exit code 1" in real.apply(crashing, wait_timeout=2).error()


def test_start_just_before_the_timeout_is_seen_to_its_crash(space):
    space.apply(o.deployment()).ok()
    report_start(space, LATER, restarts=0)

    def crash_after_the_timeout():
        until(lambda: space.gateway.requests)
        time.sleep(4)
        report_start(space, 0, restarts=1)

    space.gateway.requests.clear()
    space.meanwhile(crash_after_the_timeout)
    assert "crashes with exit code 1" in space.apply(o.deployment(), wait_timeout=2).error()


def test_start_just_before_the_timeout_that_holds_is_green(real):
    real.apply(o.deployment(), wait=False).ok()
    until(lambda: real.get("deployments", "web")["status"].get("availableReplicas"))
    assert real.apply(o.deployment(), wait_timeout=2).ok().summary["ready"] == 1


def test_start_that_there_is_no_time_to_watch_is_told(space):
    space.apply(o.deployment()).ok()
    report_start(space, LATER, restarts=0)
    [warning] = space.wait(wait_timeout=0).ok().warnings
    assert "may be crashing unseen. Raise wait_timeout" in warning


@pytest.mark.parametrize(
    ("other", "wait_timeout", "restarts"),
    [(SLOW, 3, 0), (SLOW, 3, 2), (FAILING, 300, 0), (FAILING, 300, 2)],
    ids=["first start at the timeout", "restart at the timeout", "first start at a failure", "restart at a failure"],
)
def test_it_is_not_listed_as_ready_because_something_else_is_red(space, other, wait_timeout, restarts):
    space.apply(o.deployment()).ok()
    report_start(space, LATER, restarts)
    result = space.apply(o.deployment(), other, wait_timeout=wait_timeout)
    assert (result.summary["ready"], "web crashes" in result.error()) == (0, bool(restarts))


@pytest.mark.parametrize("bad", [FAILING, o.service(type="Odd")], ids=["failed", "refused"])
def test_release_gets_its_whole_trial_beside_one_that_is_lost(space, tmp_path, bad):
    helm = Releases(space, tmp_path, "4")
    good = own_chart(tmp_path / "good", json.dumps(o.deployment(spec={"minReadySeconds": 8})))  # after the loss
    lost = own_chart(tmp_path / "lost", f"{json.dumps(bad)}\n---\n{json.dumps(o.job('slow', delay=1000))}")
    helm(good, wait=False).ok()
    until(lambda: space.get("deployments", "web")["status"].get("readyReplicas"))
    report_start(space, 8, restarts=0)
    result = helm(good, lost, wait_timeout=3000, rollback=True)
    assert [release["status"] for release in result.releases] == ["ready", "failed"]
    [pod] = [pod for pod in space.list("pods") if pod["metadata"]["labels"].get("app") == "web"]
    assert pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] < stamp(0)


def test_gate_that_is_on_trial_at_the_timeout_is_named(space):
    space.apply(o.deployment()).ok()
    report_start(space, LATER, restarts=0)
    behind = o.config_map()
    behind["metadata"]["annotations"] = {
        "config.kubernetes.io/depends-on": f"apps/namespaces/{space.name}/Deployment/web"
    }
    result = space.apply(o.deployment(), behind, wait_timeout=2)
    assert ("web is not ready: a container without" in result.error(), result.summary["skipped"]) == (True, 1)
