"""on_conflict, with the real Helm. Helm 3 patches. Helm 4 applies, but goes on patching what Helm 3 installed."""

import base64
import shlex
import subprocess

import pytest

from lab import client_programs
from support import objects as o
from support.helm_runs import Releases, hook, outcomes


@pytest.fixture(params=["3", "4", "3 then 4"])
def helm(request, space, tmp_path):
    return Releases(space, tmp_path, request.param)


def scaled(replicas):
    return o.deployment(spec={} if replicas is None else {"replicas": replicas})


def held_autoscaler():
    """With no metrics it scales nothing, so the tests write the scale as it would."""
    autoscaler = o.autoscaler()
    autoscaler["spec"] |= {"minReplicas": 1, "maxReplicas": 9}
    return autoscaler


def autoscale(space, replicas):
    space.patch("deployments", "web/scale", {"spec": {"replicas": replicas}}, "kube-controller-manager")


def replicas(space):
    return space.get("deployments", "web")["spec"]["replicas"]


def test_an_edit_is_taken_and_an_apply_fails_before_any_write(helm):
    space, settings = helm.space, o.config_map(a="ours", b="ours")
    name = f"ConfigMap {space.name}/settings"
    helm.give(settings).ok()
    space.kubectl("patch", "configmap", "settings", "--patch", '{"data": {"a": "edited", "extra": "stays"}}')
    refused = helm.give(settings, turn=1, on_conflict="fail")
    assert f"{name} was not written: kubectl-patch manages data.a" in refused.error()
    assert (outcomes(refused), refused.changed) == ([("failed", 1)], False)
    for check, value in ((True, "edited"), (False, "ours")):
        result = helm.give(settings, turn=1, check=check).ok()
        assert result.taken == [{"object": name, "field": "data.a", "manager": "kubectl-patch"}]
        assert result.warnings == [f"{name}: {'would take' if check else 'took'} data.a from kubectl-patch."]
        assert space.get("configmaps", "settings")["data"] == {"a": value, "b": "ours", "extra": "stays"}

    space.patch("configmaps", "settings", o.config_map(b="theirs"), "kustomize-controller", "apply")
    for check in (True, False):
        refused = helm.give(settings, o.config_map("more"), check=check)
        assert f"{name} was not written: kustomize-controller manages data.b" in refused.error()
    assert (space.names("configmaps"), len(space.names("secrets"))) == (["settings"], 2)
    helm.give(o.config_map(a="ours", b="theirs"), on_conflict="fail").ok()  # the step that the message names
    helm.give(settings, on_conflict="take").ok()
    assert space.get("configmaps", "settings")["data"]["b"] == "ours"
    assert not helm.give(settings).ok().changed


def test_autoscaled_replicas_are_never_reset(helm):
    space, hpa, settings = helm.space, held_autoscaler(), o.config_map(a="ours")
    helm.give(scaled(1), hpa, settings).ok()
    autoscale(space, 3)
    generation = space.get("deployments", "web")["metadata"]["generation"]
    result = helm.give(scaled(1), hpa, settings, turn=1, on_conflict="fail").ok()
    assert [(entry["field"], entry["manager"]) for entry in result.left] == [
        ("spec.replicas", "HorizontalPodAutoscaler web")
    ]
    space.patch("configmaps", "settings", {"data": {"a": "edited"}})
    result = helm.give(scaled(2), hpa, settings, on_conflict="take").ok()
    assert [entry["field"] for entry in result.taken] == ["data.a"]
    assert not helm.give(scaled(2), hpa, settings).ok().changed
    helm.give(scaled(None), hpa).ok()
    assert (replicas(space), space.get("deployments", "web")["metadata"]["generation"]) == (3, generation)
    helm.give(scaled(2)).ok()  # the autoscaler goes
    assert replicas(space) == 2
    helm.give(scaled(None), hpa).ok()  # it comes back, while only Helm holds the field
    assert replicas(space) == 2
    helm.give(scaled(0), hpa).ok()
    assert replicas(space) == 0


def test_forcing_keeps_replicas_that_are_scaled_after_the_check(space, tmp_path):
    """The autoscaler is back at the chart's number when we look, and moves on just before Helm writes."""
    helm = Releases(space, tmp_path, "4")
    helm.give(scaled(1), held_autoscaler()).ok()
    autoscale(space, 3)
    autoscale(space, 1)
    scale = shlex.join(
        [
            *(str(client_programs() / "kubectl"), f"--kubeconfig={space.cluster.kubeconfig}", "-n", space.name),
            *("patch", "deployment", "web", "--subresource=scale", "--field-manager=kube-controller-manager"),
            *("--type=merge", '--patch={"spec": {"replicas": 5}}'),
        ]
    )
    late = tmp_path / "late"
    late.write_text(f'#!/bin/sh\ncase "$*" in *--force-conflicts*) {scale};; esac\nexec {helm.program} "$@"\n')
    late.chmod(0o755)
    result = helm.give(scaled(1), held_autoscaler(), turn=1, on_conflict="take", binary_path=str(late)).ok()
    assert (replicas(space), result.left) == (5, [])


def test_a_release_that_a_conflict_has_left_failed_is_repaired(space, tmp_path):
    helm = Releases(space, tmp_path, "4")
    helm.give(o.config_map(a="ours")).ok()
    space.kubectl("patch", "configmap", "settings", "--patch", '{"data": {"a": "edited"}}')
    with pytest.raises(subprocess.CalledProcessError):
        helm.by_hand("upgrade", "app", helm.chart["chart"], "--reuse-values")
    assert outcomes(helm.give(o.config_map(a="ours")).ok()) == [("updated", 3)]
    assert space.get("configmaps", "settings")["data"] == {"a": "ours"}


def test_forcing_leaves_what_controllers_filled(helm):
    space = helm.space
    webhook = o.webhook(space.name, space.group, {"url": "https://127.0.0.1:9", "caBundle": "Cg=="})
    webhook["webhooks"][0]["namespaceSelector"] = {"matchLabels": {"a": "b"}}
    objects = webhook, {**o.obj("v1", "Secret", "login"), "data": {"token": ""}}
    helm.give(*objects).ok()
    live = space.get("validatingwebhookconfigurations", space.name)["webhooks"]
    bundle = live[0]["clientConfig"]["caBundle"] = base64.b64encode(space.cluster.ca_file.read_bytes()).decode()
    space.patch("validatingwebhookconfigurations", space.name, {"webhooks": live}, "cainjector")
    live[0]["namespaceSelector"]["matchExpressions"] = [{"key": "control-plane", "operator": "DoesNotExist"}]
    space.patch("validatingwebhookconfigurations", space.name, {"webhooks": live}, "admissionsenforcer")
    token = base64.b64encode(b"canary-4711").decode()
    space.patch("secrets", "login", {"data": {"token": token}}, "operator")
    result = helm.give(*objects, turn=1).ok()
    after = space.get("validatingwebhookconfigurations", space.name)["webhooks"][0]
    space.delete("validatingwebhookconfigurations", space.name)
    assert (after["clientConfig"]["caBundle"], space.get("secrets", "login")["data"]) == (bundle, {"token": token})
    was_taken = "matchExpressions" not in after["namespaceSelector"]
    assert [entry["manager"] for entry in result.taken] == ["admissionsenforcer"] * was_taken
    assert was_taken == (helm.majors == "4")
    assert token not in result.all_text


def test_a_custom_object_is_reported_as_helm_really_treats_it(helm):
    space = helm.space
    space.apply(o.crd(space.group)).ok()
    helm.give(o.widget(space.group, size=1)).ok()
    space.patch("widgets", "w", {"spec": {"size": 5}})
    result = helm.give(o.widget(space.group, size=1), turn=1).ok()
    assert (space.get("widgets", "w")["spec"]["size"], len(result.taken)) == ((1, 1) if helm.majors == "4" else (5, 0))
    space.patch("widgets", "w", {"spec": {"size": 6}})
    result = helm.give(o.widget(space.group, size=2)).ok()
    assert (space.get("widgets", "w")["spec"]["size"], len(result.taken)) == (2, 1)


def test_nothing_is_forced_while_an_object_cannot_be_tried(space, tmp_path):
    helm = Releases(space, tmp_path, "4")
    helm.give(o.config_map(a="ours"), {**o.config_map("fixed", a="one"), "immutable": True}).ok()
    space.patch("configmaps", "settings", {"data": {"a": "edited"}})
    space.patch("configmaps", "fixed", {"metadata": {"labels": {"a": "b"}}})
    may_delete_it = hook(o.account(), "pre-upgrade"), hook(o.job(pod={"serviceAccountName": "app"}), "pre-upgrade")
    result = helm.give(o.config_map(a="ours"), {**o.config_map("fixed", a="two"), "immutable": True}, *may_delete_it)
    assert "helm upgrade failed" in result.error()
    assert f"could not be fully checked. ConfigMap {space.name}/fixed" in result.warnings[0]
    assert space.get("configmaps", "settings")["data"]["a"] == "edited"


def test_replicas_are_kept_in_process_and_as_a_module(playbooks, space, tmp_path):
    helm = Releases(space, tmp_path, "4")
    helm.give(scaled(1), held_autoscaler()).ok()
    autoscale(space, 3)

    def task(declared):
        releases = [helm.release(scaled(declared), held_autoscaler())]
        return {"convoy.k8s.helm_batch": {"namespace": space.name, "releases": releases, "wait": False}}

    env = {"ANSIBLE_ASYNC_DIR": str(tmp_path / "async")}
    output = playbooks.play([task(2), {**task(4), "async": 120, "poll": 1}], env=env).ok()
    assert ("changed=2" in output, replicas(space)) == (True, 3)
