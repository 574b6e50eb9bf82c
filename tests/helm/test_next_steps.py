"""Each refusal names a next step. Here each is met on the real cluster, and followed to green."""

import base64
import gzip
import json
import re
import shlex
import subprocess

import pytest

from lab.api import until
from lab.environment import environment_for
from support import objects as o
from support.helm_runs import Releases, hook, outcomes, own_chart


@pytest.fixture(params=["3", "4"])
def helm(request, space, tmp_path):
    return Releases(space, tmp_path, request.param)


def step(result):
    result.error()
    return next(cause["next_step"] for cause in result.causes if re.search("Release|Namespace", cause["cause"]))


def test_missing_rights(helm):
    space = helm.space
    for rules in ([("configmaps", "*")], [("secrets", "*")], [("secrets", "*"), ("configmaps", "get")]):
        assert step(helm.give(o.config_map(), **space.user_with(*rules))).startswith("Grant this user that right")
    helm.give(o.config_map(), **space.user_with(("secrets configmaps", "*"))).ok()


def test_terminating_namespace(helm):
    space = helm.space
    space.create("configmaps", o.config_map("held", {"finalizers": ["example.com/hold"]}))
    space.delete("namespaces", space.name)
    for check in (True, False):
        assert "once it is gone" in step(helm.give(o.config_map(), fields={"create_namespace": True}, check=check))
    space.patch("configmaps", "held", {"metadata": {"finalizers": None}})
    until(lambda: not space.get("namespaces", space.name))
    helm.give(o.config_map(), fields={"create_namespace": True}).ok()


def test_timeout(helm):
    slow, quick = (hook(o.job(delay=delay), "pre-install,pre-upgrade") for delay in (3000, 0))
    assert "raise wait_timeout" in helm.give(slow, wait_timeout=12).error()
    helm.give(quick).ok()


def test_immutable_field_and_an_object_of_someone_else(helm):
    space, fixed = helm.space, {**o.config_map("shop-settings", a="two"), "immutable": True}
    space.create("configmaps", {**o.config_map("shop-settings", a="two"), "immutable": True})
    values = {"objects": [fixed], "secret": "shop-settings"}
    refused = helm({**helm.chart, "values": values})
    assert ('ConfigMap "shop-settings"' in refused.error(), "take_ownership: true" in step(refused)) == (True, True)
    assert helm.give(fixed, fields={"take_ownership": True}).ok().warnings == []
    changed = {**fixed, "data": {"a": "three"}}
    assert "delete that object" in step(helm.give(changed, on_conflict="take"))
    space.delete("configmaps", "shop-settings")
    helm.give(changed).ok()
    [warning] = helm.give(changed, fields={"name": "second", "take_ownership": True}).ok().warnings
    assert f"takes ConfigMap {space.name}/shop-settings from the release {space.name}/app" in warning
    assert "now belongs to the release" in helm.give(changed).ok().warnings[0]


def test_changed_job(helm):
    helm.give(o.job(script="one")).ok()
    assert "delete that object" in step(helm.give(o.job(script="two")))
    helm.space.kubectl("delete", "job", "migrate")
    helm.give(o.job(script="two")).ok()


def as_an_older_cluster_left_it(space):
    """Puts policy/v1beta1, which Kubernetes served until 1.25, into the stored manifest."""
    record = space.get("secrets", "sh.helm.release.v1.app.v1")
    stored = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
    stored["manifest"] = stored["manifest"].replace("policy/v1", "policy/v1beta1")
    encoded = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(stored).encode()))).decode()
    space.patch("secrets", "sh.helm.release.v1.app.v1", {"data": {"release": encoded}})


def test_removed_api(helm):
    space, budget = helm.space, o.obj("policy/v1", "PodDisruptionBudget", "web", spec={"minAvailable": 1})
    refused = helm.give({**budget, "apiVersion": "policy/v1beta1"}, check=True).error()
    assert "in policy/v1beta1, which this cluster does not serve. It is served as policy/v1" in refused
    helm.give(budget, o.config_map()).ok()
    uid = space.get("configmaps", "settings")["metadata"]["uid"]
    as_an_older_cluster_left_it(space)
    with pytest.raises(subprocess.CalledProcessError):
        helm.by_hand("upgrade", "app", helm.chart["chart"], "--dry-run=server")
    for check in (True, False):
        refused = helm.give(budget, o.config_map(), turn=1, check=check)
        assert "revision 1 has PodDisruptionBudget web in policy/v1beta1" in refused.error()
    space.kubectl(*shlex.split(re.search(r"kubectl (delete secrets.*?name=app)", step(refused))[1]))
    helm.give(budget, o.config_map()).ok()
    assert space.get("configmaps", "settings")["metadata"]["uid"] == uid

    as_an_older_cluster_left_it(space)
    gone = {"name": "app", "state": "absent"}
    for command in re.findall(r"`(.*?)`", step(helm(gone))):
        subprocess.run(command, shell=True, env={**environment_for(space.cluster), **helm.env}, capture_output=True)
    assert (helm(gone).ok().changed, space.names("configmaps")) == (False, [])


def test_reinstall_after_keep_history_draws_no_new_password(helm, tmp_path):
    release = own_chart(tmp_path / "shop", json.dumps(o.secret(password="{{ randAlpha 9 }}")))
    helm(release).ok()
    helm.by_hand("uninstall", "shop", "--keep-history")
    assert [outcomes(helm(release).ok()) for _ in range(2)] == [[("created", 2)], [("unchanged", 2)]]


def test_labels_change_without_a_revision(helm):
    def labels():
        secrets = helm.space.list("secrets")
        return {key: secrets[-1]["metadata"]["labels"].get(key) for key in ("team", "tier")}

    helm.give(o.config_map(), fields={"labels": {"team": "a", "tier": 1, "none": None}}).ok()
    changed = {"labels": {"team": "b", "tier": None, "none": None}}
    assert (helm.give(o.config_map(), fields=changed, check=True).ok().changed, labels()["team"]) == (True, "a")
    runs = [outcomes(helm.give(o.config_map(), fields=changed).ok()) for _ in range(2)]
    assert (runs, labels()) == ([[("updated", 1)], [("unchanged", 1)]], {"team": "b", "tier": None})
    helm.give(o.config_map(), turn=1, fields={"labels": {"team": None, "tier": 2}}).ok()
    assert labels() == {"team": None, "tier": "2"}


def test_helm_driver(helm):
    space = helm.space
    helm.give(o.account("old"), fields={"name": "old"}).ok()  # as 1.0 stored it, whatever the variable said
    helm.env["HELM_DRIVER"] = "configmap"
    helm.by_hand("install", "app", helm.chart["chart"])
    assert [outcomes(helm.give(o.account()).ok()) for _ in range(2)] == [[("updated", 2)], [("unchanged", 2)]]
    assert outcomes(helm.give(o.account("old"), fields={"name": "old"}, turn=1).ok()) == [("updated", 2)]
    assert (len(space.names("configmaps")), len(space.names("secrets"))) == (2, 2)
    helm({"name": "app", "state": "absent"}, {"name": "old", "state": "absent"}).ok()
    assert space.names("configmaps") + space.names("secrets") + space.names("serviceaccounts") == []
    helm.env["HELM_DRIVER"] = "sql"
    assert "HELM_DRIVER is 'sql'" in helm({"name": "app", "state": "absent"}).error()


def test_progress_and_headline_count_releases(space, tmp_path):
    helm = Releases(space, tmp_path, "4")
    releases = (
        helm.release(o.config_map(), o.account(), name="quick"),
        helm.release(o.deployment(pod={"nodeSelector": {"none": "here"}}), o.service(), name="slow"),
        helm.release(name="later", needs=["slow"]),
    )
    result = helm(*releases, give_up_after=6)
    assert result.error().startswith("3 releases: 1 not ready, 1 held back after")
    assert all("/3 releases done" in line for line in result.progress if "waiting for" in line)
    assert any("1/3 releases done" in line for line in result.progress)
