"""The wait on the real control plane. The node is simulated; custom objects get their status from the test."""

import time

import pytest

from lab.api import until
from support import cas_operator
from support import objects as o

NOWHERE = {"nodeSelector": {"none": "here"}}


def statuses(result):
    return [record["status"] for record in result.objects]


@pytest.mark.oldest
def test_every_workload_is_ready_when_the_task_ends(space):
    kinds = [
        o.workload(kind, kind.lower(), delay=1) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
    ]
    results = space.apply(*kinds, o.job(delay=1), return_objects=True).ok().result["results"]
    counters = ("availableReplicas", "readyReplicas", "numberAvailable", "availableReplicas", "succeeded")
    assert [entry["result"]["status"].get(key) for entry, key in zip(results, counters, strict=True)] == [1] * 5
    assert sum("watch=" in line for line in space.gateway.requests) == 5


@pytest.mark.oldest
@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_update_waits_for_the_new_pods(space, kind):
    space.apply(o.workload(kind, "web")).ok()
    assert space.apply(o.workload(kind, "web", delay=60), wait_timeout=2).error()


@pytest.mark.oldest
def test_what_would_hang_other_tools_is_ready(space):
    result = space.apply(
        o.deployment("paused", spec={"paused": True}),
        o.deployment("zero", spec={"replicas": 0}),
        o.workload("StatefulSet", "zero", spec={"replicas": 0}),
        o.workload("DaemonSet", "unmatched", pod=NOWHERE),
        o.job(spec={"suspend": True}),
        o.pod(pod={"restartPolicy": "Never"}),
        o.storage_class(space.name, volumeBindingMode="WaitForFirstConsumer"),
        o.claim(storage_class=space.name),
    ).ok()
    assert set(statuses(result)) == {"ready"}
    assert result.objects[-1]["message"] == "it binds when a Pod first uses it"
    assert sorted(warning.split()[0] for warning in result.warnings) == ["DaemonSet", "Deployment"]


def test_late_binding_claim_without_the_right_to_read_its_class(space):
    space.apply(o.storage_class(space.name, volumeBindingMode="WaitForFirstConsumer")).ok()
    space.apply(o.claim(storage_class=space.name), **space.user_with(("persistentvolumeclaims events", "*"))).ok()


@pytest.mark.parametrize("strategy", [{"rollingUpdate": {"partition": 1}}, {"type": "OnDelete"}])
def test_stateful_set_that_is_meant_to_update_in_part(space, strategy):
    for image in ("one", "two"):
        space.apply(o.workload("StatefulSet", "db", image=image, spec={"replicas": 2, "updateStrategy": strategy})).ok()
    assert space.get("pods", "db-0")["spec"]["containers"][0]["image"] == "one"


@pytest.mark.oldest
def test_failed_job_or_pod_ends_the_wait_unless_fail_fast_is_off(space):
    failing = o.pod(pod={"restartPolicy": "Never"})
    failing["metadata"]["annotations"] = {"lab/exit-code": "3"}
    result = space.apply(failing, o.deployment("slow", delay=3000), wait_timeout=3000)
    assert "exit code 3" in result.error()
    assert statuses(result) == ["failed", "pending"]
    patient = space.apply(o.job(exit_code=1), o.deployment(delay=2), fail_fast=False, wait_timeout=3000)
    assert (patient.summary["failed"], patient.summary["ready"]) == (1, 1)


@pytest.mark.oldest
@pytest.mark.parametrize("exit_code", [0, 1])
def test_job_that_deletes_itself_is_judged_by_its_last_state(space, exit_code):
    def only_when_it_is_gone(request):
        until(lambda: not space.get("jobs", "migrate"))
        request.forward()

    space.gateway.inject("jobs.*watch=", only_when_it_is_gone)
    result = space.apply(o.job(exit_code=exit_code, spec={"ttlSecondsAfterFinished": 0}))
    assert statuses(result) == ["failed" if exit_code else "ready"]
    assert "unknown" not in result.msg


def test_job_whose_end_nobody_saw_is_not_green(space):
    user = space.user_with(("jobs", "get patch create"))
    space.gateway.inject(
        "jobs.*watch=", lambda request: until(lambda: not space.get("jobs", "migrate")) and request.forward()
    )
    assert "outcome is unknown" in space.apply(o.job(spec={"ttlSecondsAfterFinished": 0}), **user).error()


def test_object_that_is_deleted_during_the_wait(space):
    space.meanwhile(lambda: until(lambda: space.names("pods")) and space.delete("deployments", "web"))
    assert "something deleted it during the wait" in space.apply(o.deployment(delay=3000), wait_timeout=3000).error()


def test_object_that_was_ready_and_no_longer_is_keeps_the_task_red(space):
    def break_it():
        until(lambda: (space.get("deployments", "early") or {}).get("status", {}).get("availableReplicas"))
        name = next(name for name in space.names("pods") if name.startswith("early"))
        space.patch("pods", f"{name}/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})

    space.meanwhile(break_it)
    result = space.apply(o.deployment("early"), o.deployment("late", delay=3), wait_timeout=6)
    assert [record["name"] for record in result.objects] == ["early"]


def report(space, ready, **extra):
    condition = {"type": "Ready", "status": ready, "reason": "Because", "message": "the disk is full", **extra}
    space.patch("widgets", "w/status", {"status": {"conditions": [condition]}})


def test_custom_object_is_not_ready_before_its_controller_has_seen_it(space):
    def controller():
        until(lambda: space.get("widgets", "w"))
        time.sleep(2)
        report(space, "False")

    space.meanwhile(controller)
    result = space.apply(o.crd(space.group, status=True), o.widget(space.group), wait_timeout=5)
    assert "Ready is False (Because: the disk is full)" in result.error()
    report(space, "True", observedGeneration=1)
    space.apply(o.widget(space.group)).ok()
    assert "has not seen this version" in space.apply(o.widget(space.group, size=2), wait_timeout=1).error()


def test_custom_kind_that_never_gets_a_status_finishes_and_says_so(space):
    result = space.apply(o.crd(space.group, status=True), o.widget(space.group), wait_timeout=3000).ok()
    assert "readiness is assumed" in result.objects[1]["message"]
    space.apply(o.widget(space.group)).ok()
    assert not any("watch=" in line for line in space.gateway.requests)


def test_wait_condition_is_asked_only_of_what_can_have_it(space):
    documents = o.deployment(), o.config_map(), o.service(), o.job(), o.namespace(space.name)
    space.apply(*documents, wait_condition={"type": "Progressing", "reason": "NewReplicaSetAvailable"}).ok()
    space.apply(o.deployment("stuck", pod=NOWHERE), wait_condition={"type": "Available", "status": False}).ok()
    misspelt = space.apply(*documents, wait_condition={"type": "Availble"}, wait_timeout=1)
    assert {record["kind"] for record in misspelt.objects} == {"Deployment", "Job"}
    assert "its conditions are: Available, Progressing" in misspelt.error()


def test_wait_rules_add_and_replace(space):
    rules = [
        {"kind": "Service", "ready": True},
        {
            "kind": "Widget",
            "ready": "status.phase == 'Done'",
            "failed": "status.phase == 'Lost'",
            "message": "status.why",
        },
        {"kind": "Widget", "name": "exempt", "ready": True},
    ]
    documents = (
        o.crd(space.group),
        o.service(type="LoadBalancer"),
        o.widget(space.group),
        o.widget(space.group, "exempt"),
    )
    space.apply(*documents, wait=False).ok()  # so that the short wait is not spent on writing
    assert [record["name"] for record in space.apply(*documents, wait_rules=rules, wait_timeout=3).objects] == ["w"]
    space.patch("widgets", "w", {"status": {"phase": "Lost", "why": "it sank"}})
    assert "failed: it sank" in space.apply(*documents, wait_rules=rules, wait_timeout=3000).error()
    space.patch("widgets", "w", {"status": {"phase": "Done"}})
    space.apply(*documents, wait_rules=rules).ok()
    assert "is not JMESPath" in space.apply(o.config_map(), wait_rules=[{"kind": "X", "ready": "a ="}]).error()
    assert space.gateway.requests == []


def test_custom_object_is_followed_to_the_pods_of_its_operator(space):
    space.apply(o.crd(space.group, status=True), o.widget(space.group), wait=False).ok()
    report(space, "False")
    owner = {
        "apiVersion": f"{space.group}/v1",
        "kind": "Widget",
        "name": "w",
        "uid": space.get("widgets", "w")["metadata"]["uid"],
    }
    database = o.workload("StatefulSet", "db", pod=NOWHERE)
    database["metadata"]["ownerReferences"] = [owner]
    space.create("statefulsets", database)
    assert "/db cannot be scheduled" in space.apply(o.widget(space.group), wait_timeout=2).error()


def owned_by(owner, obj):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: owner["metadata"][key] for key in ("name", "uid")
    }
    return {**obj, "metadata": {**obj["metadata"], "ownerReferences": [reference]}}


def test_custom_object_is_followed_through_others_to_pods_and_claims(space):
    space.apply(o.crd(space.group, status=True), o.widget(space.group), wait=False).ok()
    report(space, "False")
    between = space.create("widgets", owned_by(space.get("widgets", "w"), o.widget(space.group, "between")))
    space.create(
        "daemonsets", owned_by(between, o.workload("DaemonSet", "agent", resources={"requests": {"cpu": "9999"}}))
    )
    space.create("persistentvolumeclaims", owned_by(between, o.claim()))
    message = space.apply(o.widget(space.group), wait_timeout=2).error()
    assert ("/agent cannot be scheduled" in message, "StorageClass missing does not exist" in message) == (True, True)


def test_cas_server_is_followed_to_a_pod_that_has_only_its_label(space):
    labels = {"app.kubernetes.io/managed-by": "sas-cas-operator", "casoperator.sas.com/server": "default"}
    space.create("pods", o.obj("v1", "Pod", "controller", {"labels": labels}, spec=o.pod_spec(pod=NOWHERE)))
    space.apply(cas_operator.CRD).ok()
    server = o.obj(cas_operator.API_VERSION, "CASDeployment", "default", spec={})
    assert "cannot be scheduled" in space.apply(server, wait_timeout=2).error()
    space.apply(server, state="absent").ok()


def test_150_workloads_on_one_claim_are_one_cause_that_comes_first_at_a_bounded_cost(space):
    stuck = [
        o.deployment(f"app-{n}", **o.mounting({"persistentVolumeClaim": {"claimName": "data"}})) for n in range(150)
    ]
    documents = o.service(type="LoadBalancer"), *stuck, o.claim()
    space.apply(*documents, wait=False).ok()
    result = space.apply(*documents, wait_timeout=0)
    assert [cause["count"] for cause in result.causes] == [151, 1]
    assert "its StorageClass missing does not exist" in result.causes[0]["cause"]
    assert (len(result.objects), result.summary["pending"]) == (2, 152)
    assert len(space.gateway.requests) < 20


def test_progress_counts_names_the_cause_once_and_does_not_flood(space):
    lines = space.apply(o.deployment(pod=NOWHERE), o.config_map(), wait_timeout=8).progress
    assert f"1/2 ready; waiting for Deployment {space.name}/web (" in lines[0]
    assert sum("cannot be scheduled" in line for line in lines) == 1
    assert len(lines) <= 5
