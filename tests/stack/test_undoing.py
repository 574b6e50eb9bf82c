"""A stack's rollback, and a run that is cut off."""

import base64

import pytest

from support import objects as o
from support.helm_runs import hook
from support.stacks import app, manifests

FAILS = o.job("check", exit_code=1)


def test_the_parts_that_a_run_has_changed_are_undone_in_reverse(any_helm):
    stack, space = any_helm, any_helm.space

    def parts(version):
        return [
            manifests("base", o.secret(key=f"password-{version}"), app("db", image=f"a:{version}")),
            stack.chart("api", app("api", image=f"a:{version}"), needs=["base"]),
            stack.chart("reader", app("reader", "login"), needs=["base"]),
            manifests("apps", app(image=f"a:{version}"), needs=["api", "reader"]),
        ]

    stack(*parts(1), record={"commit": "good"}).ok()
    new = stack.chart("new", app("new"), o.claim(), needs=["base"])
    last = manifests("last", FAILS, o.config_map("new"), needs=["apps", "new"])
    rules = [{"kind": "PersistentVolumeClaim", "ready": True}]
    result = stack(*parts(2), new, last, rollback=True, record={"commit": "bad"}, wait_rules=rules)
    assert result.error()
    assert result.rollback["outcome"] == "undone"
    assert {name: stack.image(name) for name in space.names("deployments")} == {
        **dict.fromkeys(["db", "api", "web"], "a:1"),
        "reader": o.IMAGE,
    }
    assert base64.b64decode(space.get("secrets", "login")["data"]["key"]) == b"password-1"
    assert not space.get("configmaps", "new")
    assert space.get("persistentvolumeclaims", "data")
    undone = [name for name in reversed(stack.written()) if name in ("db", "api", "web")]
    assert list(dict.fromkeys(undone)) == ["db", "api", "web"]
    assert (stack.rollouts("reader"), stack.revisions("reader")) == (3, [1])
    assert {part["record"].get("commit") for part in stack.info().stacks[0]["parts"]} == {"good", None}
    assert not stack(*parts(1), record={"commit": "good"}).ok().changed


@pytest.mark.parametrize("sort", ["manifests", "chart", "hook"])
def test_a_job_that_has_completed_blocks_it_unless_it_is_named(stack, sort):
    def parts(version, *last):
        job = o.job(f"notify-{version}")
        first = (
            stack.chart("first", hook(job, "pre-upgrade"), turn=version)
            if sort == "hook"
            else stack.part(sort, "first", job)
        )
        return first, stack.chart("api", app(image=f"a:{version}"), *last, needs=["first"])

    stack(*parts(1)).ok()
    blocked = stack(*parts(2, FAILS), rollback=True)
    assert "rollback_despite: [notify-2]" in blocked.error()
    assert stack.image("web") == "a:2"
    stack(*parts(3)).ok()
    assert stack(*parts(4, FAILS), rollback=True, rollback_despite=["notify-*"]).rollback["outcome"] == "undone"
    assert stack.image("web") == "a:3"


@pytest.mark.parametrize(("giver", "taker"), [("manifests", "chart"), ("chart", "manifests"), ("chart", "chart")])
def test_an_object_that_had_moved_goes_back(any_helm, giver, taker):
    stack = any_helm
    before = (
        stack.part(giver, "giver", o.config_map("one"), app(image="a:1")),
        stack.part(taker, "taker", o.config_map("two")),
    )
    after = (
        stack.part(giver, "giver", o.config_map("one")),
        stack.part(taker, "taker", o.config_map("two"), app(image="a:2")),
    )
    stack(*before).ok()
    uid = stack.uid("deployments", "web")
    result = stack(*after, manifests("last", FAILS, needs=["giver", "taker"]), rollback=True, prune=True)
    assert result.error()
    assert (result.rollback["outcome"], stack.uid("deployments", "web"), stack.image("web")) == (
        "undone",
        uid,
        "a:1",
    )
    stack(*before, prune=True).ok()
    stack(stack.part(giver, "giver", o.config_map("one"), app(image="a:3")), before[1], prune=True).ok()
    assert (stack.uid("deployments", "web"), stack.image("web")) == (uid, "a:3")


@pytest.mark.parametrize("writes", range(2, 40, 3))
def test_a_run_that_is_cut_off_is_finished_by_the_next(stack, writes):
    """From that write on, neither we nor helm get through. So nothing is cleaned up, as after a kill."""
    space = stack.space
    stack(
        manifests("base", o.secret(key="old"), o.config_map("moves"), o.config_map("leaves")),
        stack.chart("api", app("api", "login"), o.config_map("returns")),
        stack.chart("retired", o.config_map("retired")),
    ).ok()
    uids = [stack.uid("configmaps", name) for name in ("moves", "returns")]
    parts = [
        manifests("base", o.secret(key="new"), o.config_map("returns")),
        stack.chart("api", app("api", "login"), o.config_map("moves"), needs=["base"]),
        manifests("new", o.config_map("new"), needs=["api"]),
    ]
    space.gateway.accepts = lambda authorization: len(space.writes) < writes or not space.gateway.requests
    stack(*parts, prune=True, wait_timeout=15)
    space.gateway.accepts = lambda authorization: True
    space.delete("leases", "convoy-stack-shop")  # which would expire
    stack(*parts, prune=True).ok()
    assert ([stack.uid("configmaps", name) for name in ("moves", "returns")], stack.rollouts("api")) == (uids, 2)
    records = ["convoy-set-shop.base", "convoy-set-shop.new", "convoy-stack-shop"]
    assert (space.names("configmaps"), stack.revisions("retired")) == ([*records, "moves", "new", "returns"], [])
    assert not stack(*parts, prune=True).ok().changed
    assert stack.info().problems == []
