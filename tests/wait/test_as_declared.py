"""Ready is judged against what the task declared, and what cannot be checked is told."""

import time

import pytest

from lab.api import until
from support import gateway, tasks
from support import objects as o

NOWHERE = {"nodeSelector": {"none": "here"}}
LONG = {"wait_timeout": 200}


def during_the_wait(space, action):
    def run():
        until(lambda: any("deployments?watch" in line for line in space.gateway.requests))
        action()

    space.gateway.requests.clear()
    space.meanwhile(run)


OTHERS = {
    "another run of convoy put its earlier version back": lambda space: tasks.apply(
        o.deployment(), kubeconfig=space.cluster.config(), namespace=space.name, wait=False
    ),
    "kubectl put its earlier version back": lambda space: space.kubectl("rollout", "undo", "deployment/web"),
    "such as `kubectl scale`, scaled it to 0": lambda space: space.kubectl("scale", "--replicas=0", "deployment/web"),
    "kubectl-rollout paused its unfinished rollout": lambda space: space.kubectl("rollout", "pause", "deployment/web"),
    "kubectl-set changed spec.template.spec.containers[name=main].image": lambda space: space.kubectl(
        "set", "image", "deployment/web", "main=busybox:3"
    ),
}


@pytest.mark.parametrize("what", OTHERS)
def test_stalled_rollout_that_someone_else_ends_is_red(space, what):
    space.apply(o.deployment()).ok()
    during_the_wait(space, lambda: OTHERS[what](space))
    result = space.apply(o.deployment(image="busybox:2", pod=NOWHERE), **LONG)
    assert f"{what} during the wait" in result.error()
    assert ([cause["reason"] for cause in result.causes], "preserve" in result.all_text) == (["overwritten"], False)


def test_controller_that_changes_our_field_later_is_no_rewriter(space):
    change = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox:3"}]}}}}

    def later():
        time.sleep(8)
        space.patch("deployments", "web", change, "flux", "strategic")

    during_the_wait(space, later)
    assert "flux changed spec.template" in space.apply(o.deployment(pod=NOWHERE), **LONG).error()


def test_undo_of_a_change_that_only_dropped_something_is_red(space):
    space.apply(o.deployment(env=[{"name": "A", "value": "1"}])).ok()
    during_the_wait(space, lambda: space.kubectl("rollout", "undo", "deployment/web"))
    assert "earlier version back" in space.apply(o.deployment(), o.job(delay=100), **LONG).error()


@pytest.mark.parametrize("why", ["autoscaler", "preserve", "restart"])
def test_change_that_takes_nothing_from_us_is_green(space, why):
    action = ("rollout", "restart") if why == "restart" else ("scale", "--replicas=3")
    during_the_wait(space, lambda: space.kubectl(*action, "deployment/web"))
    preserve = [{"kind": "Deployment", "path": "spec.replicas"}] * (why == "preserve")
    documents = o.deployment(delay=5, spec={"replicas": 2}), *[o.autoscaler()] * (why == "autoscaler")
    space.apply(*documents, preserve=preserve).ok()
    assert space.get("deployments", "web")["metadata"]["generation"] == 2


def test_port_that_someone_adds_before_ours_takes_nothing_from_us(space):
    added = {"spec": {"template": {"spec": {"containers": [{"name": "main", "ports": [{"containerPort": 9090}]}]}}}}
    during_the_wait(space, lambda: space.patch("deployments", "web", added, kind="strategic"))
    space.apply(o.deployment(delay=5, ports=[{"containerPort": 80}])).ok()
    [container] = space.get("deployments", "web")["spec"]["template"]["spec"]["containers"]
    assert [port["containerPort"] for port in container["ports"]] == [9090, 80]


@pytest.mark.parametrize("is_stalled", [False, True])
@pytest.mark.parametrize("obj", [o.config_map(), o.secret(k="v"), o.service()], ids=lambda obj: obj["kind"])
def test_object_that_is_deleted_during_the_wait(space, obj, is_stalled):
    during_the_wait(space, lambda: space.delete(f"{obj['kind'].lower()}s", obj["metadata"]["name"]))
    result = space.apply(obj, o.deployment(delay=1000 if is_stalled else 3), **LONG)
    assert f"{obj['kind']} {space.name}/{obj['metadata']['name']}: something deleted it" in result.error()


def test_crash_loop_when_pods_cannot_be_listed(real):
    user = real.user_with(("deployments", "*"))
    result = real.apply(o.deployment(script="sleep 2; exit 1"), wait_timeout=25, **user)
    assert result.get("failed") or "may be crashing unseen" in result.warnings[0]
    [warning] = real.apply(o.deployment("good"), **user).ok().warnings
    assert "may be crashing unseen" in warning


def test_pods_that_the_server_does_not_list_are_no_matter_of_rights(space):
    space.gateway.inject(r"GET \S+/pods\?", gateway.status(500, "etcd is unwell"))
    [warning] = space.apply(o.deployment()).ok().warnings
    assert ("did not list its Pods in time" in warning, "Let this user" in warning) == (True, False)


def test_pods_are_asked_for_again_after_a_passing_error(space):
    fault = space.gateway.inject(r"GET \S+/replicasets\?", gateway.status(404, "no such route"), times=1)
    space.apply(o.deployment(), wait=False).ok()
    until(lambda: space.get("deployments", "web")["status"].get("availableReplicas"))
    time.sleep(12)  # a status that has only just changed is looked at again anyway
    assert (space.apply(o.deployment()).ok().get("warnings", []), fault.hits) == ([], 1)


def test_crash_in_the_last_of_many_namespaces(space):
    names = [f"n{number:03}" for number in range(135)]
    documents = [{**o.deployment(), "metadata": {"name": "web", "namespace": name}} for name in names]
    space.apply(*map(o.namespace, names), *documents, wait_timeout=300).ok()
    pods = f"/api/v1/namespaces/{names[-1]}/pods"
    [pod] = space.api.get(pods)["items"]
    crashed = {**pod["status"]["containerStatuses"][0], "state": {"terminated": {"exitCode": 1}}, "restartCount": 4}
    space.api.patch(f"{pods}/{pod['metadata']['name']}/status", {"status": {"containerStatuses": [crashed]}}, "merge")
    assert (
        f"{names[-1]}/web crashes with exit code 1"
        in space.apply(*documents, give_up_after=600, wait_timeout=20).error()
    )


def test_node_that_is_down_is_named(space):
    space.apply(o.deployment("running")).ok()
    down = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    space.api.patch("/api/v1/nodes/simulated/status", down)
    taint = {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}
    space.api.patch("/api/v1/nodes/simulated", {"spec": {"taints": [taint]}})
    [pod] = space.list("pods")
    lost = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}  # as the node controller marks it
    space.patch("pods", f"{pod['metadata']['name']}/status", lost, kind="strategic")
    until(lambda: not space.get("deployments", "running")["status"].get("availableReplicas"))
    for obj in (o.workload("DaemonSet", "agent"), o.deployment("new"), o.deployment("running")):
        result = space.apply(obj, give_up_after=3)
        assert "the node simulated is not ready" in result.error()
        assert [cause["reason"] for cause in result.causes] == ["node_down"]
    [warning] = space.apply(o.workload("DaemonSet", "elsewhere", pod=NOWHERE)).ok().warnings
    assert "matches no node" in warning


def test_claim_that_has_not_grown(space):
    size = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/tmp"}}
    volume = o.obj("v1", "PersistentVolume", space.name, spec={"storageClassName": space.name, **size})
    documents = volume, o.storage_class(space.name, allowVolumeExpansion=True)
    assert space.apply(*documents, o.claim(storage_class=space.name)).ok().warnings == []
    grown = o.claim(storage_class=space.name, resources={"requests": {"storage": "2Gi"}})
    [warning] = space.apply(grown).ok().warnings
    assert "it has 1Gi, and has not grown to 2Gi" in warning


def test_service_whose_selector_leads_nowhere(space):
    def warnings(*documents):
        return space.apply(*documents).ok().warnings

    [warning] = warnings(o.service("typo"), o.deployment())
    assert "its selector app=typo matches no Pod and no Pod template" in warning
    assert warnings(o.service("typo")) == []  # it is not written again
    assert warnings(o.service("later"), o.deployment("later")) == []
    space.apply(o.deployment("stopped", spec={"replicas": 0})).ok()
    assert warnings(o.service(), o.service("stopped"), o.service("manual", selector=None)) == []
    assert warnings(o.service("operated"), o.crd(space.group), o.widget(space.group)) == []


@pytest.mark.parametrize("reacts", [False, True])
def test_status_from_before_our_change(space, reacts):
    def report(state):
        space.patch("widgets", "w/status", {"status": {"conditions": [{"type": "Ready", "status": state}]}})

    def controller():
        until(lambda: space.get("widgets", "w")["spec"]["size"] == 2)
        time.sleep(1)
        report("False")

    space.apply(o.crd(space.group, status=True), o.widget(space.group), wait=False).ok()
    report("True")
    if reacts:
        space.meanwhile(controller)
        assert "Ready is False" in space.apply(o.widget(space.group, size=2), wait_timeout=8).error()
    else:
        [warning] = space.apply(o.widget(space.group, size=2)).ok().warnings
        assert "its status is from before this change" in warning
        assert space.apply(o.widget(space.group, size=2)).ok().warnings == []


def test_status_that_cannot_be_read_gives_one_warning_for_the_kind(space):
    widgets = [{**o.widget(space.group, name), "status": {"endpoint": "db:5432"}} for name in "abc"]
    [warning] = space.apply(o.crd(space.group), *widgets, o.widget(space.group, "plain")).ok().warnings
    assert f"add {{kind: Widget.{space.group}, ready: EXPRESSION}} to wait_rules" in warning
    assert space.apply(*widgets).ok().warnings == []
    rule = {"kind": f"Widget.{space.group}", "ready": "status.endpoint"}
    assert space.apply({**widgets[0], "spec": {"size": 5}}, wait_rules=[rule]).ok().warnings == []


def test_terminating_namespace_names_the_finalizer(space):
    space.apply(o.config_map(meta={"finalizers": ["example.com/hold"]})).ok()
    space.delete("namespaces", space.name)
    until(lambda: "example.com/hold" in str(space.get("namespaces", space.name)["status"]))
    for result in (space.wait(wait_timeout=0), space.wait(o.namespace(space.name), wait_timeout=0)):
        assert "is still Terminating" in result.error()
        assert "example.com/hold" in result.msg
    space.patch("configmaps", "settings", {"metadata": {"finalizers": None}})
