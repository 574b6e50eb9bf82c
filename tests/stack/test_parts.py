"""Parts in one graph: their order, their one plan, and the one report."""

import json

import pytest

from lab.api import until
from support import objects as o
from support.stacks import Platform, actions, app, manifests, never_ready


def test_a_part_is_written_once_those_that_it_needs_are_ready(any_helm):
    stack, space = any_helm, any_helm.space
    parts = [
        manifests("apps", o.config_map("last"), needs=["api"]),
        stack.chart("api", app("api", delay=2), needs=["base"]),
        manifests("base", app("db", delay=2)),
    ]
    assert set(actions(stack(*parts).ok()).values()) == {"created"}
    born = lambda plural, name: space.get(plural, name)["metadata"]["creationTimestamp"]  # noqa: E731
    ready = {pod["metadata"]["labels"]["app"]: _ready_at(pod) for pod in space.list("pods")}
    assert ready["db"] <= born("deployments", "api")
    assert ready["api"] <= born("configmaps", "last")
    again = stack(*parts).ok()
    assert (again.changed, space.writes, stack.revisions("api")) == (False, [], [1])


def _ready_at(pod):
    return next(one["lastTransitionTime"] for one in pod["status"]["conditions"] if one["type"] == "Ready")


def test_one_cause_in_two_parts_is_told_once_and_holds_back_what_needs_them(stack):
    parts = [
        manifests("one", never_ready("one")),
        stack.chart("two", never_ready("two")),
        manifests("later", o.config_map(), needs=["one"]),
        stack.chart("last", o.config_map("last"), needs=["two"]),
    ]
    result = stack(*parts, wait_timeout=6)
    assert result.error().startswith("4 parts: 2 not ready, 2 held back")
    assert [(cause["reason"], cause["count"]) for cause in result.causes] == [("unschedulable", 4)]
    assert not {"settings", "last"} & set(stack.space.names("configmaps"))


@pytest.mark.parametrize("sort", ["manifests", "chart"])
def test_a_part_has_a_wait_timeout_of_its_own_from_its_turn_on(stack, sort):
    first = manifests("first", app("first", delay=4))
    stack(first, stack.part(sort, "quick", app("quick"), needs=["first"], wait_timeout=4)).ok()
    result = stack(first, stack.part(sort, "quick", never_ready("quick"), wait_timeout=3), wait_timeout=600)
    assert "The part quick was not ready within its wait_timeout of 3 s" in result.error()
    assert (result.causes[0]["reason"], "delete" in result.causes[0]["next_step"]) == ("unschedulable", False)


@pytest.mark.parametrize("needs", [True, False], ids=["with needs", "without"])
@pytest.mark.parametrize("where", ["crds", "templates"])
def test_the_plan_from_nothing_is_green_and_is_what_the_run_does(stack, where, needs):
    space, home = stack.space, f"{stack.space.name}-new"
    crd = {f"{where}/crd.yaml": json.dumps(o.crd(space.group))}
    operator = stack.own_chart("operator", json.dumps(app("operator")), crd, needs=["base"] * needs)
    parts = [
        manifests("base", o.namespace(home), o.secret(password="hunter2hunter2")),
        operator,
        manifests("apps", o.widget(space.group), needs=["operator"] * needs),
        stack.chart("more", o.widget(space.group, "more"), needs=["operator"] * needs),
    ]
    plan = stack(*parts, namespace=home, check=True).ok()
    assert (space.writes, plan.warnings, "hunter2" in plan.all_text) == ([], [], False)
    assert (
        f"apps: Widget {home}/w: not tried on the server: its CustomResourceDefinition does not exist yet" in plan.plan
    )
    done = stack(*parts, namespace=home, expect_plan=plan.plan_digest).ok()
    listed = [sorted((one["kind"], one["name"], one["action"]) for one in run.objects) for run in (plan, done)]
    assert listed[0] == listed[1]
    assert len(listed[0]) == 6
    assert len(space.api.get(f"/apis/{space.group}/v1/namespaces/{home}/widgets")["items"]) == 2


def test_an_object_may_use_a_field_that_a_chart_adds_to_its_crd(stack):
    def parts(**spec):
        fields = {"type": "object", "properties": {name: {"type": "integer"} for name in spec}}
        crd = o.crd(stack.space.group, schema={"type": "object", "properties": {"spec": fields}})
        (stack.folder / "operator/crds/crd.yaml").write_text(json.dumps(crd))
        return operator, manifests("apps", o.widget(stack.space.group, **spec), needs=["operator"])

    operator = stack.own_chart("operator", json.dumps(o.config_map()), {"crds/crd.yaml": ""})
    stack(*parts(size=1)).ok()
    stack(*parts(size=1, depth=2), check=True).ok()
    stack(*parts(size=1, depth=2)).ok()
    assert stack.space.get("widgets", "w")["spec"] == {"size": 1, "depth": 2}


def test_a_chart_that_looks_up_what_an_earlier_part_brings(stack):
    found = '(lookup "v1" "ConfigMap" .Release.Namespace "settings").data'
    template = json.dumps(o.config_map("copy", key="KEY")).replace(
        "KEY", f'{{{{ (required "no settings" {found}).key }}}}'
    )
    parts = manifests("base", o.config_map(key="there")), stack.own_chart("api", template, needs=["base"])
    plan = stack(*parts, check=True).ok()
    assert "cannot be planned until the parts before it are there" in plan.warnings[0]
    stack(*parts, expect_plan=plan.plan_digest).ok()
    assert stack.space.get("configmaps", "copy")["data"] == {"key": "there"}


BROKEN = {
    "an invalid object": lambda stack: manifests("last", o.service(ports=[{"port": 99999}])),
    "a kind that nothing brings": lambda stack: manifests("last", o.obj("apps/v1beta9", "Deployment", "x")),
    "an invalid object of a chart": lambda stack: stack.chart("last", o.service(ports=[{"port": 99999}])),
    "a template's error": lambda stack: stack.own_chart("last", '{{ fail "no" }}'),
    "a Pod that is refused": lambda stack: stack.chart("last", app(pod={"priorityClassName": "none"})),
    "a Namespace that nothing brings": lambda stack: stack.chart("last", o.config_map(), namespace="nowhere"),
}


@pytest.mark.parametrize("flaw", BROKEN)
def test_a_flaw_in_the_last_part_stops_the_first(stack, flaw):
    stack(manifests("first", o.config_map(key="old"))).ok()
    parts = manifests("first", o.config_map(key="new")), {**BROKEN[flaw](stack), "needs": ["first"]}
    for check in (True, False):
        result = stack(*parts, check=check)
        assert result.error()
        assert not result.changed
        assert actions(result) == {"first": "skipped", "last": "failed"}
    assert stack.space.get("configmaps", "settings")["data"] == {"key": "old"}


@pytest.mark.parametrize("maker", ["create_namespace", "a chart", "nothing"])
def test_the_namespace_of_the_record(stack, maker):
    home = f"{stack.space.name}-new"
    first = {
        "create_namespace": stack.chart("first", o.config_map("first"), create_namespace=True),
        "a chart": stack.chart("first", o.namespace(home), namespace=stack.space.name),
        "nothing": stack.chart("first", o.config_map("first"), namespace=stack.space.name),
    }[maker]
    others = [manifests("apps", o.config_map())] if maker != "nothing" else []
    runs = [stack(first, *others, namespace=home, check=check) for check in (True, False, False)]
    if maker == "nothing":
        assert all("in which the stack's record is to be kept, does not exist" in run.error() for run in runs)
    else:
        assert [run.ok().changed for run in runs] == [True, True, False]
        assert stack.space.api.get(f"/api/v1/namespaces/{home}/configmaps/convoy-stack-shop")


def test_a_depends_on_reaches_into_another_part(stack):
    def waiting(name, needed):
        return o.config_map(name, {"annotations": {"config.kubernetes.io/depends-on": f"{apps}/{needed}"}})

    apps = f"apps/namespaces/{stack.space.name}/Deployment"
    parts = manifests("one", never_ready("one")), stack.chart("two", never_ready("two"))
    stack(*parts, manifests("later", waiting("a", "one"), waiting("b", "two"), o.config_map()), wait_timeout=4).error()
    assert {"a", "b", "settings"} & set(stack.space.names("configmaps")) == {"settings"}
    circle = {**parts[0], "needs": ["later"]}, manifests("later", waiting("a", "one"))
    assert "can only come after it" in stack(*circle).error()


def test_only_runs_some_parts_and_prunes_no_other(stack):
    def parts(value):
        return [manifests(name, o.config_map(name, key=value)) for name in "ab"]

    stack(*parts("old"), stack.chart("c", o.config_map("c"))).ok()
    assert actions(stack(*parts("new"), only=["b"], prune=True).ok()) == {"a": "skipped", "b": "updated"}
    assert [stack.space.get("configmaps", name)["data"]["key"] for name in "abc"] == ["old", "new", "value"]
    stack(*parts("new"), only=["c"], prune=True).ok()
    assert stack.revisions("c") == []
    assert "no part of the stack shop" in stack(*parts("new"), only=["c"]).error()


def test_a_second_run_waits_for_the_lease(stack):
    slow, results = manifests("base", app(delay=4)), []
    other = Platform(stack.space, stack.folder / "other")
    stack.space.meanwhile(lambda: results.append(other(slow, kubeconfig=str(stack.space.cluster.kubeconfig))))
    until(lambda: stack.space.get("deployments", "web"))
    result = stack(manifests("base", o.config_map()), wait_timeout=1)
    assert result.error()
    assert result.causes[0]["reason"] == "locked"
    assert until(lambda: results)[0].ok()
    assert stack.space.get("configmaps", "settings") is None


def test_all_that_is_wrong_is_told_together_before_any_request(stack):
    result = stack(
        manifests("a", o.config_map(), needs=["b"]),
        manifests("b", o.config_map(), needs=["a", "bsae"]),
        manifests("base", {"kind": "ConfigMap", "metadata": {"name": "x"}, "data": {"n": 1}}),
        manifests("base", o.secret(), create_only=[{"kind": "Secret", "name": "logon"}]),
        stack.chart("both", src="x"),
        {"name": "neither"},
        stack.chart("templated", values_files=["api.yaml.j2"]),
        stack.chart("slow", wait_timeout=61),
    )
    told = [
        "a -> b -> a",
        "Did you mean base?",
        "2 parts have the name base",
        "is in the parts a and b",
        "must be text",
        "names Secret logon",
        "The part both has src for manifests, and chart, values for a release",
        "The part neither has nothing to deploy",
        "Give it in values_templates",
        "wait_timeout of the part slow",
    ]
    assert [text for text in told if text not in result.error().replace("b -> a -> b", "a -> b -> a")] == []
    assert stack.space.gateway.requests == []


def test_an_object_in_a_chart_and_in_manifests_is_refused(stack):
    result = stack(manifests("base", o.config_map()), stack.chart("api", o.config_map()))
    assert "is in the parts base and api" in result.error()
    assert stack.space.writes == []


@pytest.mark.parametrize(("data", "told"), [({"format": "2"}, "Upgrade the collection"), ({"parts": "[1]"}, "damaged")])
def test_a_record_that_cannot_be_read_is_refused(stack, data, told):
    stack(manifests("base", o.config_map())).ok()
    stack.space.patch("configmaps", "convoy-stack-shop", {"data": data})
    for result in (stack(manifests("base", o.config_map(key="new")), prune=True), stack.remove()):
        assert told in result.error()
        assert stack.space.writes == []


def test_the_record_as_format_1_has_it(stack):
    parts = manifests("base", o.config_map()), stack.chart("api", o.config_map("api"), needs=["base"])
    stack(*parts, record={"commit": "abc"}).ok()
    data = stack.space.get("configmaps", "convoy-stack-shop")["data"]
    rows = [{**row, "time": bool(row["time"])} for row in json.loads(data["parts"])]
    assert (data["format"], rows) == (
        "1",
        [
            {"name": "base", "objects": 1, "record": {"commit": "abc"}, "time": True},
            {
                "name": "api",
                "release": f"{stack.space.name}/api",
                "needs": ["base"],
                "record": {"commit": "abc"},
                "time": True,
            },
        ],
    )
    assert [stack(*parts, record={"commit": commit}).ok().changed for commit in ("abc", "def")] == [False, True]
