"""Edits to the objects of a release that needs no upgrade, with the real Helm and kubectl."""

import base64
import json

import pytest

from support import objects as o
from support.helm_runs import Releases, outcomes

NAMELESS = "something that left no name"


@pytest.fixture(params=["3", "4", "3 then 4"])
def helm(request, space, tmp_path):
    return Releases(space, tmp_path, request.param)


def edits(result):
    return sorted((entry["object"].split()[0], entry["field"], entry["manager"]) for entry in result.drift)


def test_edits_are_named_then_undone_and_helm_can_still_upgrade(helm):
    space = helm.space
    web = o.deployment(spec={"replicas": 2}, env=[{"name": "A", "value": "1"}, {"name": "B", "value": "2"}])
    objects = web, o.service(), o.secret(password="canary-4711")
    helm.give(*objects).ok()
    space.kubectl("scale", "deployment/web", "--replicas=0")
    space.kubectl("set", "env", "deployment/web", "A=edited", "B-", "EXTRA=stays")
    space.kubectl("patch", "service", "web", "--patch", '{"spec": {"selector": {"more": "narrow"}}}')
    space.kubectl("patch", "secret", "login", "--patch", '{"stringData": {"password": "canary-0815"}}')
    env = "spec.template.spec.containers[name=main].env"
    expected = [
        ("Deployment", "spec.replicas", NAMELESS),
        ("Deployment", f"{env}[name=A].value", "kubectl-set"),
        ("Deployment", f"{env}[name=B]", NAMELESS),
        ("Secret", "data.password", "kubectl-patch"),
        ("Service", "spec.selector", "kubectl-patch"),
    ]
    refused = helm.give(*objects, drift="fail")
    assert (edits(refused), refused.changed, "drift: correct" in refused.error()) == (expected, False, True)
    assert (edits(helm.give(*objects, turn=1, drift="fail")), len(space.names("secrets"))) == (expected, 2)
    warned = helm.give(*objects, drift="warn").ok()
    assert (edits(warned), warned.changed, "drift: correct" in warned.warnings[0]) == (expected, False, True)
    assert f"in Secret {space.name}/login, kubectl-patch changed data.password" in warned.warnings[0]
    assert helm.give(*objects, drift="ignore").ok().warnings == []
    checked = helm.give(*objects, check=True, reveal_values=True).ok()
    assert (checked.changed, space.get("deployments", "web")["spec"]["replicas"]) == (True, 0)
    assert any("replicas: 0" in diff["before"] and "replicas: 2" in diff["after"] for diff in checked.diff)

    mended = helm.give(*objects, wait=True).ok()
    assert (outcomes(mended), mended.changed, edits(mended)) == ([("updated", 1)], True, expected)
    assert ["was restored" in warning for warning in mended.warnings] == [True]
    assert [
        text for text in ("canary", "Y2FuYXJ5") if text in warned.all_text + checked.all_text + mended.all_text
    ] == []
    live = space.get("deployments", "web")
    variables = {one["name"]: one["value"] for one in live["spec"]["template"]["spec"]["containers"][0]["env"]}
    assert (live["status"]["readyReplicas"], variables) == (2, {"A": "1", "B": "2", "EXTRA": "stays"})
    again = helm.give(*objects).ok()
    assert (again.changed, again.warnings) == (False, [])

    values = helm.folder / "next.json"
    values.write_text(json.dumps({"objects": [o.deployment(spec={"replicas": 3}), o.secret(other="x")]}))
    helm.by_hand("upgrade", "app", helm.chart["chart"], f"--values={values}")
    spec = space.get("deployments", "web")["spec"]
    assert (spec["replicas"], [one["name"] for one in spec["template"]["spec"]["containers"][0].get("env", [])]) in (
        (3, ["EXTRA"]),
        (3, []),  # a patch removes the whole list
    )


def test_what_controllers_share_is_no_drift_and_an_intact_release_costs_no_write(helm):
    space = helm.space
    blank = {**o.obj("v1", "Secret", "login"), "data": {"token": ""}}
    web = o.deployment(spec={"replicas": 1}, resources={"requests": {"cpu": 0.1}}, args=[], env=None)
    objects = web, o.autoscaler(), blank, o.account("app", "ours")
    helm.give(*objects).ok()
    space.patch("deployments", "web/scale", {"spec": {"replicas": 3}}, "kube-controller-manager")
    space.patch("serviceaccounts", "app", {"imagePullSecrets": [{"name": "ours"}, {"name": "theirs"}]}, "openshift")
    space.kubectl("rollout", "restart", "deployment/web")
    for turn, token in enumerate((b"first", b"rotated")):
        space.patch("secrets", "login", {"data": {"token": base64.b64encode(token).decode()}}, "operator")
        space.gateway.requests.clear()
        result = helm.give(*objects, turn=turn, kubeconfig=space.gateway.kubeconfig).ok()
        assert (result.changed, result.drift, result.warnings, space.writes) == (False, [], [], [])
        helm.give(*objects, turn=turn + 1).ok()


def test_on_conflict_decides_about_a_correction(helm):
    space, objects = helm.space, (o.config_map("edited", a="ours"), o.config_map(a="ours"))
    helm.give(*objects).ok()
    space.patch("configmaps", "edited", {"data": {"a": "theirs"}})
    space.patch("configmaps", "settings", o.config_map(a="theirs"), "kustomize-controller", "apply")
    refused = helm.give(*objects)
    assert ("kustomize-controller manages data.a" in refused.error(), refused.changed) == (True, False)
    assert ("on_conflict: take" in refused.msg, space.get("configmaps", "edited")["data"]) == (True, {"a": "theirs"})
    helm.give(*objects, fields={"drift": "correct"}, on_conflict="take").ok()
    assert [space.get("configmaps", name)["data"]["a"] for name in ("edited", "settings")] == ["ours", "ours"]


def test_user_who_may_only_read_hears_what_can_be_told(space, tmp_path):
    helm, objects = Releases(space, tmp_path, "4"), (o.config_map("edited", a="ours"), o.config_map(a="ours"))
    helm.give(*objects).ok()
    space.patch("configmaps", "edited", {"data": {"a": "theirs"}})
    space.patch("configmaps", "settings", {"data": {"a": None}})
    result = helm.give(*objects, drift="warn", **space.user_with(("*", "get list"))).ok()
    assert edits(result) == [("ConfigMap", "data.a", "someone")]
    assert f"ConfigMap {space.name}/settings could not be fully checked" in result.warnings[0]


def test_stopped_autoscaler_and_missing_object_are_named(helm):
    space, objects = helm.space, (o.deployment(), o.autoscaler(), o.service())
    helm.give(*objects).ok()
    space.kubectl("scale", "deployment/web", "--replicas=0")
    assert edits(helm.give(*objects).ok()) == [("Deployment", "spec.replicas", NAMELESS)]
    assert space.get("deployments", "web")["spec"]["replicas"] == 1
    space.delete("services", "web")
    assert f"lacks Service {space.name}/web" in helm.give(*objects).ok().warnings[0]
    assert space.get("deployments", "web")["spec"]["replicas"] == 1
