"""What leaves a stack, and its removal."""

import contextlib
import json

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._helm import leaving
from lab.api import until
from support import objects as o
from support.stacks import actions, app, manifests

SORTS = ["manifests", "chart"]
KEEP = {"annotations": {"helm.sh/resource-policy": "keep"}}


def _claim():
    return o.claim(storage_class="")


@pytest.mark.parametrize("sort", SORTS)
def test_a_part_that_has_left_is_named_and_with_prune_goes_but_for_its_data_and_what_is_needed(any_helm, sort):
    stack, space = any_helm, any_helm.space
    rules = {"wait_rules": [{"kind": "PersistentVolumeClaim", "ready": True}]}
    old = stack.part(sort, "old", app("old"), _claim(), o.secret(key="value"))
    stack(old, manifests("apps", app(reads="login")), **rules).ok()
    assert "The part old has left the list" in stack(manifests("apps", app(reads="login"))).ok().warnings[0]
    assert space.names("deployments") == ["old", "web"]

    result = stack(manifests("apps", app(reads="login")), prune=True).ok()
    assert (actions(result)["old"], len(result.kept), space.names("deployments")) == ("deleted", 2, ["web"])
    assert space.get("secrets", "login")
    assert space.get("persistentvolumeclaims", "data")
    again = stack(manifests("apps", app(reads="login")), prune=True).ok()
    assert (again.changed, len(again.kept)) == (False, 2)
    assert space.writes == []
    stack(manifests("apps", app()), prune=True).ok()
    assert not space.get("secrets", "login")
    assert space.get("persistentvolumeclaims", "data")
    stack(manifests("apps", app()), prune=True, prune_kinds=["PersistentVolumeClaim"]).ok()
    assert space.names("persistentvolumeclaims") == space.names("secrets") == []
    assert [part["name"] for part in stack.info().stacks[0]["parts"]] == ["apps"]


def test_an_object_that_has_left_a_part_is_named_or_pruned(stack):
    stack(manifests("base", o.config_map("a"), o.config_map("b"), o.config_map("marked", KEEP))).ok()
    [warning] = stack(manifests("base", o.config_map("a"))).ok().warnings
    assert f"ConfigMap {stack.space.name}/b has left the part base" in warning
    stack(manifests("base", o.config_map("a")), prune=True).ok()
    assert {"a", "b", "marked"} & set(stack.space.names("configmaps")) == {"a", "marked"}


def test_nothing_is_pruned_for_an_empty_list_an_empty_part_or_a_failure(stack):
    stack(manifests("base", o.config_map()), stack.chart("api", o.config_map("api"))).ok()
    assert stack(prune=True).ok().warnings
    assert stack.space.writes == []
    assert stack(manifests("base"), stack.chart("api", o.config_map("api")), prune=True).ok().warnings
    assert "Nothing was removed" in stack(manifests("base", o.job(exit_code=1)), prune=True).error()
    assert {"settings", "api"} <= set(stack.space.names("configmaps"))


def test_a_release_that_has_gone_elsewhere_is_not_pruned(stack):
    moved = [stack.chart(name, o.config_map(name)) for name in ("to-a-stack", "to-a-task")]
    stack(manifests("base", o.secret()), *moved).ok()
    stack(moved[0], name="other", on_conflict="take").ok()
    stack.helm(moved[1]).ok()
    assert len(stack(manifests("base", o.secret()), prune=True).ok().warnings) == 2
    assert stack.revisions("to-a-stack") == stack.revisions("to-a-task") == [1]
    assert stack(manifests("base", o.secret()), prune=True).ok().warnings == []


@pytest.mark.parametrize("sort", SORTS)
def test_what_another_stack_has_is_not_taken(stack, sort):
    part = stack.part(sort, "db", o.config_map())
    stack(part).ok()
    assert f"belongs to the stack {stack.space.name}/shop" in stack(part, name="copy").error()
    assert stack.space.writes == []
    stack.space.delete("configmaps", "convoy-stack-shop")
    stack(part, name="copy").ok()


def test_the_plan_of_a_removal_has_what_a_pruned_release_had_to_leave(stack):
    stack(stack.chart("old", o.secret(key="value")), manifests("apps", app(reads="login"))).ok()
    stack(manifests("apps", app(reads="login")), prune=True).ok()
    assert stack.remove(check=True).ok().kept == stack.remove().ok().kept == []
    assert stack.space.names("secrets") == []


def test_a_claim_that_a_killed_prune_has_spared_is_still_named(stack, monkeypatch):
    rules = {"wait_rules": [{"kind": "PersistentVolumeClaim", "ready": True}]}
    base = manifests("base", o.config_map())
    stack(stack.chart("old", _claim()), base, **rules).ok()
    with monkeypatch.context() as patched:
        patched.setattr(leaving, "remember", lambda client, revision, stubs: 1 / 0)
        with contextlib.suppress(ZeroDivisionError):
            stack(base, prune=True)
    for _run in range(2):
        assert [one["object"] for one in stack(base, prune=True).ok().kept] == [
            f"PersistentVolumeClaim {stack.space.name}/data"
        ]


def test_removal_by_name_goes_in_reverse_and_says_what_it_left(any_helm):
    stack, space = any_helm, any_helm.space
    database = o.workload("StatefulSet", "db", {"volumeClaimTemplates": [_claim()]})
    operator = stack.own_chart(
        "operator", json.dumps(app("operator")), {"crds/crd.yaml": json.dumps(o.crd(space.group))}
    )
    parts = [
        manifests("base", o.secret(key="value"), o.config_map("marked", KEEP), database),
        {**operator, "needs": ["base"]},
        manifests("apps", o.widget(space.group), app(), needs=["operator"]),
    ]
    stack(*parts, wait_rules=[{"kind": "StatefulSet", "ready": True}]).ok()
    until(lambda: space.names("persistentvolumeclaims"))
    plan = stack.remove(check=True).ok()
    assert space.writes == []
    result = stack.remove(expect_plan=plan.plan_digest).ok()
    order = [name for name in stack.written() if name in ("w", "web", "operator", "login")]
    assert order == ["w", "web", "operator", "login"]
    left = [
        f"ConfigMap {space.name}/marked",
        f"CustomResourceDefinition widgets.{space.group}",
        f"PersistentVolumeClaim {space.name}/data-db-0",
    ]
    assert sorted(one["object"] for one in result.kept) == sorted(one["object"] for one in plan.kept) == left
    assert [space.names(plural) for plural in ("configmaps", "secrets", "deployments", "leases")] == [
        ["marked"],
        [],
        [],
        [],
    ]
    assert not stack.remove().ok().changed
    assert space.writes == []


def test_removal_takes_its_namespace_last_unless_that_has_data_of_others(stack):
    space, home = stack.space, f"{stack.space.name}-new"
    stack(manifests("base", o.namespace(home)), stack.chart("api", app()), namespace=home).ok()
    claims = f"/api/v1/namespaces/{home}/persistentvolumeclaims"
    space.api.call("POST", claims, _claim())
    assert "Nothing was deleted" in stack.remove(namespace=home).error()
    assert space.writes == []
    stack.remove(namespace=home, prune_kinds=["Namespace"]).ok()
    assert space.api.get(f"/api/v1/namespaces/{home}") is None


@pytest.mark.parametrize("sort", SORTS)
def test_a_part_that_is_absent_goes_with_its_data(stack, sort):
    rules = {"wait_rules": [{"kind": "PersistentVolumeClaim", "ready": True}]}
    stack(manifests("base", o.config_map()), stack.part(sort, "old", _claim()), **rules).ok()
    runs = [stack(manifests("base", o.config_map()), {"name": "old", "state": "absent"}).ok() for _ in range(2)]
    assert ([run.changed for run in runs], stack.space.names("persistentvolumeclaims")) == ([True, False], [])


def test_an_apply_set_is_removed_by_its_name(space):
    space.apply(app(), o.config_map("marked", KEEP), apply_set="shop").ok()
    space.apply(o.config_map("other"), apply_set="other").ok()
    assert space.apply(apply_set="shop", state="absent", check=True).ok().changed
    assert space.writes == []
    assert [space.apply(apply_set="shop", state="absent").ok().changed for _ in range(2)] == [True, False]
    assert space.names("deployments") == []
    assert {"marked", "other"} <= set(space.names("configmaps"))
    assert "There is no apply set" in space.apply(apply_set="none", state="absent").ok().msg


def test_an_apply_set_that_environments_share_is_not_removed_by_its_name(space):
    name, second = space.name, f"{space.name}-b"
    space.apply(o.namespace(second)).ok()
    for namespace in (name, second):
        space.apply(o.config_map(meta={"namespace": namespace}), apply_set=name, namespace=None).ok()
    assert "several environments" in space.apply(apply_set=name, state="absent", namespace=None).error()
