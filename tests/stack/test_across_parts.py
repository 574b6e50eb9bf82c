"""Changes that cross parts: restarts, objects that move, and what a stack takes over."""

import itertools
import json
import os
import subprocess

import pytest

from support import objects as o
from support.stacks import app, manifests

SORTS = ["manifests", "chart"]


@pytest.mark.parametrize("needs", [True, False], ids=["with needs", "without"])
@pytest.mark.parametrize("holder", SORTS)
def test_a_secret_restarts_its_readers_in_other_parts_once(stack, holder, needs):
    def parts(password, image="a:1"):
        readers = [
            stack.part(
                sort,
                name,
                app(name, "login", image=image if name.startswith("both") else "a:1"),
                needs=["base"] * needs,
            )
            for sort in SORTS
            for name in (f"only-{sort}", f"both-{sort}")
        ]
        return stack.part(holder, "base", o.secret(password=password)), *readers

    stack(*parts("first-password")).ok()
    names = stack.space.names("deployments")
    plan = stack(*parts("second-password", "a:2"), check=True).ok()
    assert sum("would restart" in line for line in plan.plan) == 4
    stack(*parts("second-password", "a:2")).ok()
    assert not stack(*parts("second-password", "a:2")).ok().changed
    assert ({stack.rollouts(name) for name in names}, stack.revisions("only-chart")) == ({2}, [1])


@pytest.mark.parametrize("order", ["side by side", "giver first", "giver has left"])
@pytest.mark.parametrize(("giver", "taker"), itertools.product(SORTS, SORTS))
def test_an_object_that_moves_keeps_its_uid_and_its_pods(any_helm, giver, taker, order):
    stack, space = any_helm, any_helm.space

    def parts(moved, password, image="a:1", **data):
        moving = [o.config_map(**data), app(reads="login", image=image)]
        first = stack.part(giver, "giver", o.config_map("one"), *([] if moved else moving))
        needs = ["giver"] * (order == "giver first")
        second = stack.part(taker, "taker", o.config_map("two"), *(moving if moved else []), needs=needs)
        return (
            manifests("base", o.secret(key=password)),
            *([] if moved and order == "giver has left" else [first]),
            second,
        )

    for password in ("first", "second"):  # so that it has the mark of a restart
        stack(*parts(False, password, key="old", dropped="soon")).ok()
    uids = stack.uid("configmaps", "settings"), stack.uid("deployments", "web")
    plan = stack(*parts(True, "second", key="new"), prune=True, check=True).ok()
    assert [
        line for line in plan.plan if "web" in line and any(act in line for act in ("delete", "prune", "restart"))
    ] == []
    assert stack(*parts(True, "second", key="new"), prune=True, expect_plan=plan.plan_digest).ok().warnings == []
    assert (stack.uid("configmaps", "settings"), stack.uid("deployments", "web"), stack.rollouts("web")) == (*uids, 2)
    assert space.get("configmaps", "settings")["data"] == {"key": "new"}
    assert not stack(*parts(True, "second", key="new"), prune=True).ok().changed
    assert space.writes == []
    assert stack(*parts(True, "second", "a:2", key="newer"), prune=True).ok().warnings == []
    stack.remove().ok()
    assert space.names("deployments") == space.names("configmaps") == []


def test_an_object_on_its_way_into_a_part_that_only_leaves_out_stays(stack):
    stack(manifests("giver", o.config_map(), o.config_map("one")), stack.chart("taker", o.config_map("two"))).ok()
    uid = stack.uid("configmaps", "settings")
    parts = manifests("giver", o.config_map("one")), stack.chart("taker", o.config_map("two"), o.config_map())
    for only in (["giver"], None):
        stack(*parts, prune=True, only=only).ok()
        assert stack.uid("configmaps", "settings") == uid


def test_a_chart_does_not_take_what_is_not_the_stacks(stack):
    stack.space.create("configmaps", o.config_map(key="theirs"))
    result = stack(manifests("base", o.secret()), stack.chart("api", o.config_map()))
    assert "take_ownership" in result.error()
    assert stack.space.get("configmaps", "settings")["data"] == {"key": "theirs"}


def test_releases_and_sets_become_parts_with_no_restart_and_no_revision(any_helm):
    stack, space = any_helm, any_helm.space
    by_hand, by_batch = (
        stack.chart("by-hand", app("by-hand", "login")),
        stack.chart("by-batch", app("by-batch", "login")),
    )
    members = [o.secret(key="value"), app(reads="login")]
    space.apply(*members, apply_set="old").ok()
    space.apply(o.config_map("taken"), o.config_map("not-taken"), apply_set="shared").ok()
    (stack.folder / "values.json").write_text(json.dumps(by_hand["values"]))
    stack.helm.by_hand("install", "by-hand", by_hand["chart"], "--values", stack.folder / "values.json")
    stack.helm(by_batch).ok()

    result = stack(manifests("base", *members, o.config_map("taken")), by_hand, by_batch, prune=True).ok()
    assert not result.changed
    assert {stack.rollouts(name) for name in space.names("deployments")} == {1}
    assert stack.revisions("by-hand") == stack.revisions("by-batch") == [1]
    assert len(result.warnings) == 1
    assert "The apply set shared still has ConfigMap" in result.warnings[0]
    stack(manifests("base", o.secret(key="value")), prune=True).ok()
    assert space.names("deployments") == []
    assert space.names("configmaps") == ["convoy-set-shared", "convoy-set-shop.base", "convoy-stack-shop", "not-taken"]


def test_a_chart_may_use_the_field_that_another_adds_to_a_crd_without_needs(stack):
    group = stack.space.group

    def parts(*fields):
        crd = o.crd(group)
        spec = {"type": "object", "properties": {name: {"type": "string"} for name in fields}}
        crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        slow = "{{- range until 600000 }}{{ end -}}" + json.dumps(crd)  # so that the other is planned first
        return stack.chart("user", {**o.widget(group), "spec": dict.fromkeys(fields, "x")}), stack.own_chart(
            "operator", slow
        )

    stack(*parts("a")).ok()
    stack(*parts("a", "b"), check=True).ok()
    stack(*parts("a", "b")).ok()
    assert stack.space.kubectl("get", f"widgets.{group}", "-o=jsonpath={.items[0].spec.b}") == "x"


def test_an_object_can_go_back_to_its_chart_after_a_move_that_was_rolled_back(stack):
    def run(where, value, *more):
        own = {"chart": [], "manifests": []} | {where: [o.config_map("moving", a=value)]}
        parts = stack.chart("c", o.config_map("c"), *own["chart"]), manifests("m", o.config_map("m"), *own["manifests"])
        return stack(*parts, *more, prune=True, rollback=True)

    run("chart", "a").ok()
    run("manifests", "b", manifests("bad", o.job(exit_code=1), needs=["c", "m"])).error()
    run("manifests", "b").ok()
    run("chart", "z").ok()
    assert stack.space.get("configmaps", "moving")["data"] == {"a": "z"}


def test_a_release_whose_chart_draws_a_password_is_taken_over_as_it_is(any_helm):
    stack, space = any_helm, any_helm.space
    template = json.dumps(o.secret(url="{{ .Values.host }}:{{ randAlphaNum 16 }}"))
    part = stack.own_chart("db", template, {"values.yaml": "host: a\n"})
    kubeconfig = f"--kubeconfig={space.cluster.kubeconfig}"
    install = [stack.helm.program, "install", "db", part["chart"], f"--namespace={space.name}", kubeconfig]
    subprocess.run(install, env={**os.environ, **stack.helm.env}, check=True, capture_output=True)
    drawn = space.get("secrets", "login")["data"]
    assert not stack(part).ok().changed
    assert (space.get("secrets", "login")["data"], stack.revisions("db")) == (drawn, [1])
    assert stack(stack.own_chart("db", template, {"values.yaml": "host: b\n"}), check=True).ok().changed
    assert (
        stack(stack.own_chart("db", template.replace("16", "17"), {"values.yaml": "host: a\n"}), check=True)
        .ok()
        .changed
    )
