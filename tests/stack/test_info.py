"""stack_info."""

import json

from support import objects as o
from support.stacks import app, manifests, never_ready


def _kinds(result):
    return sorted((problem["kind"], problem["name"].rpartition("/")[2]) for problem in result.problems)


def test_it_tells_what_is_deployed_and_no_secret(stack):
    space = stack.space
    notes = {"templates/NOTES.txt": "Log in as admin with {{ .Values.word }} and {{ .Values.other }}."}
    chart = stack.own_chart("api", json.dumps(o.secret("api", key="{{ .Values.word }}")), notes, needs=["base"])
    (stack.folder / "api/Chart.yaml").write_text("{apiVersion: v2, name: api, version: 1.2.3, appVersion: '4.5'}")
    base = manifests("base", o.secret(key="hunter2hunter2"), app(reads="login"))
    stack(base, {**chart, "values": {"word": "tiger", "other": "correct-horse"}}, record={"commit": "abc"}).ok()
    space.apply(o.config_map(), apply_set="plain").ok()
    stack.helm.by_hand("install", "alone", stack.helm.chart["chart"])

    result = stack.info(fail_on=["unready", "drift", "stale", "unchecked"]).ok()
    assert (result.healthy, result.changed, space.writes) == (True, False, [])
    assert [word for word in ("hunter2", "tiger", "correct-horse") if word in result.all_text] == []
    [shop] = result.stacks
    assert [(part["name"], part["status"], part["record"], bool(part["time"])) for part in shop["parts"]] == [
        (name, "ready", {"commit": "abc"}, True) for name in ("base", "api")
    ]
    facts = [
        shop["parts"][1][key] for key in ("chart", "version", "app_version", "revision", "ready_revision", "notes")
    ]
    assert facts == ["api", "1.2.3", "4.5", 1, 1, "Log in as admin with [hidden] and [hidden]."]
    assert [(one["name"], one.get("ready_revision")) for one in (*result.sets, *result.releases)] == [
        ("plain", None),
        ("alone", None),
    ]
    everywhere = stack.info(namespace=None, all_namespaces=True, name="shop").ok()
    assert space.name in [one["namespace"] for one in everywhere.stacks]


def test_it_finds_what_has_gone_wrong_and_can_fail_on_it(stack):
    space = stack.space
    parts = [
        manifests("stale", o.secret(key="old"), app("stale", "login")),
        manifests("lacking", o.config_map("a"), o.config_map("b")),
        stack.chart("edited", o.config_map()),
        stack.chart("gone", o.config_map("gone")),
        stack.chart("down", app("down")),
    ]
    stack(*parts).ok()
    stack(*parts[:-1], stack.chart("down", never_ready("down")), wait_timeout=3).error()
    space.patch("secrets", "login", {"stringData": {"key": "new"}})
    space.patch("configmaps", "settings", {"data": {"key": "edited"}})
    for name in ("a", "gone"):
        space.delete("configmaps", name)

    result = stack.info().ok()
    assert _kinds(result) == [
        ("drift", "edited"),
        ("stale", "stale"),
        *(("unready", name) for name in ("down", "gone", "lacking")),
    ]
    down = result.stacks[0]["parts"][-1]
    assert (down["revision"], down["ready_revision"], down["causes"][0]["reason"]) == (2, 1, "unschedulable")
    assert "someone changed data.key" in stack.info(fail_on=["drift"]).error()
    assert space.writes == []
    assert stack.info(name="missing", fail_on=["unready"]).error()
    stack(*parts).ok()
    assert stack.info().ok().problems == []


def test_what_a_user_may_not_read_is_told(stack):
    stack(manifests("base", o.secret(key="x"), app(reads="login")), stack.chart("api", o.config_map())).ok()
    viewer = stack.space.user_with(("configmaps deployments pods replicasets events", "get list watch"))
    result = stack.info(**viewer).ok()
    assert not result.healthy
    assert {kind for kind, _name in _kinds(result)} == {"unchecked"}
    assert [part["status"] for part in result.stacks[0]["parts"]] == ["ready", "unchecked"]
