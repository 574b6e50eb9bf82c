"""`rehearse` and `rollback` for releases, with the real Helm 3 and 4."""

import json
import subprocess

import pytest

from lab.api import until
from support import objects as o
from support.helm_runs import Releases, hook, outcomes, own_chart


@pytest.fixture(params=["3", "4"])
def helm(request, space, tmp_path):
    return Releases(space, tmp_path, request.param)


def test_rehearsal_refuses_before_a_revision_is_made(helm):
    space = helm.space
    space.patch("namespaces", space.name, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}})
    until(lambda: space.get("serviceaccounts", "default"))
    prepared = (
        hook(o.account(), "pre-install,pre-upgrade"),
        hook(o.job(pod={"serviceAccountName": "app"}), "pre-install"),
    )
    assert helm.give(*prepared, o.config_map(a="1"), o.deployment(), rehearse=True).ok().warnings == []
    worse = o.config_map(a="2"), o.deployment(securityContext={"privileged": True}), o.service(ports=[{"port": 0}])
    result = helm.give(*worse, rehearse=True)
    assert ("Pod Security" in result.error(), f"Service {space.name}/web" in result.msg) == (True, True)
    assert (outcomes(result), result.changed, space.get("configmaps", "settings")["data"]) == (
        [("failed", 1)],
        False,
        {"a": "1"},
    )
    elsewhere = {"name": "new", "namespace": f"{space.name}-new", "create_namespace": True}
    assert helm.give(o.deployment(), fields=elsewhere, rehearse=True, check=True).ok().warnings == []


def test_all_releases_are_rehearsed_before_the_first_is_written(helm):
    space = helm.space
    space.patch("namespaces", space.name, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}})

    def both(first, second, **params):
        return helm(helm.release(*first, name="first"), helm.release(*second, name="second", needs=["first"]), **params)

    both([o.config_map(a="1")], [o.deployment()]).ok()
    for doomed in (o.deployment(securityContext={"privileged": True}), o.deployment(spec={"replicas": -1})):
        for check in (True, False):
            refused = both([o.config_map(a="2")], [doomed], check=check)
            assert ("rehearsal" in refused.error(), refused.changed) == (True, False), refused.msg
    assert (space.get("configmaps", "settings")["data"], len(space.names("secrets"))) == ({"a": "1"}, 2)

    brought = o.config_map(a="2"), o.account(), o.crd(space.group)
    assert both(brought, [o.deployment(pod={"serviceAccountName": "app"}), o.widget(space.group)]).ok().warnings == []
    assert space.names("widgets") == ["w"]


SLIPS = {
    "misspelt": lambda name: {**o.config_map(name), "dta": {}},
    "in a List": lambda name: {"apiVersion": "v1", "kind": "List", "items": [SLIPS["misspelt"](name)]},
    "repeated": lambda name: o.deployment(name, env=[{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_rehearsal_refuses_just_the_slips_that_this_helm_does_and_the_others_are_told(helm, slip):
    plain = own_chart(helm.folder / "plain", json.dumps(SLIPS[slip]("theirs")))
    try:
        is_refused = not helm.by_hand("install", plain["name"], plain["chart"])
    except subprocess.CalledProcessError:
        is_refused = True
    objects = o.account(), SLIPS[slip]("ours")
    assert bool(helm.give(*objects, rehearse=True, check=True).get("failed")) is is_refused
    if is_refused:
        helm.give(*objects, rehearse=True).error()
        assert helm.space.names("serviceaccounts") == []
    else:
        [warning] = helm.give(*objects).ok().warnings
        assert ('unknown field "dta"' if slip == "misspelt" else "env[1]") in warning


def test_helm_4_patches_a_release_of_helm_3_and_so_drops_an_unknown_field(space, tmp_path):
    helm = Releases(space, tmp_path, "3 then 4")
    helm.give(o.config_map("ours", a="1")).ok()
    result = helm.give({**o.config_map("ours", a="2"), "dta": {}}, rehearse=True).ok()
    assert space.get("configmaps", "ours")["data"] == {"a": "2"}
    assert any('the API server warns: unknown field "dta"' in warning for warning in result.warnings)


@pytest.mark.parametrize("template", ['{{ fail "no" }}', json.dumps(o.service(type="Odd"))], ids=["render", "write"])
def test_failed_first_install_is_not_called_an_upgrade(helm, template):
    message = helm(own_chart(helm.folder / "first", template)).error()
    assert ("1 could not be deployed after" in message, "helm install failed" in message) == (True, True)


def test_release_with_an_object_that_has_failed_for_good_is_awaited_no_longer(space, tmp_path):
    helm = Releases(space, tmp_path, "4")
    result = helm.give(o.job(exit_code=3), o.deployment(delay=3000), wait=True, wait_timeout=120)
    assert ("exit code 3" in result.error(), "Deployment" in result.msg) == (True, False)


def test_failed_upgrade_goes_back_to_the_last_good_revision(helm):
    space, careful = helm.space, {"rollback": True, "wait": True, "give_up_after": 8}

    def version(text, node):
        return o.config_map(a=text), o.workload(
            "StatefulSet", "database", pod={"nodeSelector": {"kubernetes.io/hostname": node}}
        )

    helm.give(*version("1", "simulated"), wait=True).ok()
    result = helm.give(*version("2", "none"), **careful)
    assert f"Rolled back: restored Release {space.name}/app. That is ready again." in result.error()
    assert any(line.endswith(f"rolling back Release {space.name}/app to revision 1") for line in result.progress)
    assert result.progress[result.progress.index(result.plan[0]) - 1].startswith("before the rollback")
    assert space.get("configmaps", "settings")["data"] == {"a": "1"}
    assert outcomes(helm.give(*version("1", "simulated"), wait=True).ok()) == [("unchanged", 3)]
    result = helm.give(*version("3", "none"), hook(o.job(), "pre-upgrade"), **careful)
    assert ("its hook Job migrate has completed" in result.error(), result.rollback["outcome"]) == (True, "skipped")


def test_no_rollback_of_a_first_install_and_none_that_deletes_a_new_claim_or_custom_object(helm):
    space, failing = helm.space, hook(o.job(exit_code=3), "post-install,post-upgrade")
    assert helm.give(failing, rollback=True).rollback["outcome"] == "skipped"
    helm.give(o.config_map(), fields={"disable_hook": True}).ok()
    space.apply(o.crd(space.group)).ok()
    assert helm.give(o.claim(), o.widget(space.group), failing, rollback=True).rollback["outcome"] == "undone"
    assert [space.names(kind) for kind in ("persistentvolumeclaims", "widgets", "configmaps")] == [
        ["data"],
        ["w"],
        ["settings"],
    ]
