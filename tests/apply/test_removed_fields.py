"""Which fields a write removes, and that it says so."""

import pytest

from support import objects as o

pytestmark = pytest.mark.oldest


def fragment(space, **data):
    return space.apply(definition=o.config_map(**data), apply=True).ok()


def data(space):
    return space.get("configmaps", "settings")["data"]


def as_release_1_1_left_it(space):
    """A template made it, with the mark of that release; an inline definition with `apply: true` added to it."""
    space.patch("configmaps", "settings", o.config_map(meta={"generateName": ""}, a="1", b="2"), "convoy", "apply")
    space.patch("configmaps", "settings", o.config_map(version="1", extra="x"), "convoy-inline", "apply")
    assert "f:generateName" in str(space.get("configmaps", "settings"))


@pytest.mark.parametrize("first", ["template", "fragment"])
def test_object_of_two_managers_loses_no_field_and_is_migrated_by_the_first_write(space, first):
    as_release_1_1_left_it(space)
    assert (space.apply(o.config_map(a="1", b="2")).ok().changed, space.writes) == (False, [])
    assert (fragment(space, version="1", extra="x").changed, space.writes) == (False, [])
    tasks = [lambda: space.apply(o.config_map(a="9")).ok(), lambda: fragment(space, version="2", extra="x")]
    for task in tasks if first == "template" else reversed(tasks):
        assert task().changed
        assert "convoy-inline" not in str(space.get("configmaps", "settings"))
    assert data(space) == {"a": "9", "version": "2", "extra": "x"}
    assert "generateName" not in str(space.get("configmaps", "settings"))
    assert [(task().changed, space.writes) for task in tasks] == [(False, [])] * 2
    assert "Drop apply: true" in fragment(space, version="2").warnings[0]


def test_inline_patch_adds_to_a_custom_object_that_a_template_made(space):
    space.apply(o.crd(space.group), o.widget(space.group, size=3, version="0"), wait=False).ok()
    result = space.apply(definition=o.widget(space.group, version="1"), wait=False).ok()
    assert (result.result["spec"], result.warnings) == ({"size": 3, "version": "1"}, [])
    assert (space.apply(o.widget(space.group, size=3, version="1"), wait=False).ok().changed) is False


def test_inline_applies_alone_and_what_release_1_0_wrote_are_replaced_whole(space):
    fragment(space, a="1")
    assert fragment(space, b="2").plan[2:] == [f"removed from ConfigMap {space.name}/settings: data.a"]
    space.patch("configmaps", "settings", o.config_map(a="1"), "convoy", "apply")
    assert (space.apply(o.config_map(a="1")).ok().changed, space.writes) == (False, [])
    fragment(space, c="3")
    assert data(space) == {"c": "3"}


def test_two_field_managers_can_share_an_object(space):
    for manager, key in (("one", "a"), ("two", "b"), ("one", "c")):
        assert space.apply(o.config_map(**{key: "1"}), field_manager=manager, on_conflict="fail").ok().warnings == []
    assert data(space) == {"b": "1", "c": "1"}


@pytest.mark.parametrize("check", [False, True])
def test_every_removed_field_is_told_without_its_value(space, check):
    tolerations = [{"key": key, "operator": "Exists"} for key in ("canary-a", "canary-b")]
    settings = {"env": [{"name": "A", "value": "canary"}], "workingDir": "/canary", "args": ["x", "canary"]}
    space.apply(o.deployment(spec={"replicas": 0}, pod={"tolerations": tolerations}, **settings)).ok()
    less = o.deployment(spec={"replicas": 0}, pod={"tolerations": tolerations[1:]}, args=["x"])
    line = space.apply(less, check=check).ok().plan[1 if check else 2]
    assert line.startswith("would remove" if check else "removed")
    assert [name for name in ("].env", "workingDir", "args[1]", "tolerations[0]", "canary") if name not in line] == [
        "canary"
    ]


def test_takeover_names_what_only_kubectls_last_manifest_had(space):
    earlier = o.deployment(env=[{"name": n, "value": "1"} for n in "AB"], securityContext={"privileged": True})
    space.kubectl("apply", "-f-", manifest=earlier)
    space.kubectl("label", "deployment/web", "by=hand")
    now = o.deployment(env=[{"name": "A", "value": "1"}])
    for check in (True, False, False):
        [warning] = space.apply(now, check=check, wait=False).ok().warnings
        assert [text in warning for text in ("env[name=B],", "privileged", "name=A", "labels")] == [
            True,
            True,
            False,
            False,
        ]
    space.kubectl("apply", "-f-", manifest=now)
    assert space.apply(now, wait=False).ok().warnings == []


@pytest.mark.parametrize("apply", [True, False])
def test_empty_map_that_another_manager_applied_can_be_filled(space, apply):
    space.patch("configmaps", "settings", o.obj("v1", "ConfigMap", "settings", data={}), "flux", "apply")
    space.apply(o.config_map(a="1"), apply=apply, wait_timeout=5).ok()
    assert data(space) == {"a": "1"}


@pytest.mark.parametrize(
    ("field", "valid", "invalid"),
    [("hostNetwork", False, ""), ("hostNetwork", False, 0), ("priorityClassName", "", False), ("nodeSelector", {}, [])],
)
def test_empty_value_of_the_wrong_type_is_not_unchanged(space, field, valid, invalid):
    def apply(value):
        return space.apply(o.deployment(pod={field: value}, spec={"replicas": 0}))

    apply(valid).ok()
    assert not apply(valid).ok().changed
    assert not any("dryRun" in line for line in space.gateway.requests)
    assert field in apply(invalid).error()


@pytest.mark.parametrize("section", ["data", "binaryData"])
def test_keys_of_a_map_that_goes_whole_are_named(space, section):
    def with_keys(**keys):
        return {**o.obj("v1", "ConfigMap", "settings"), "immutable": False, **keys}

    space.apply(with_keys(**{section: {"logo": "eA=="}})).ok()
    assert space.apply(with_keys()).ok().plan[2:] == [f"removed from ConfigMap {space.name}/settings: {section}.logo"]


def test_a_member_of_an_apply_set_that_keeps_only_its_metadata_loses_the_rest(space):
    space.apply(o.config_map(a="1"), apply_set="app").ok()
    space.apply(definition=o.obj("v1", "ConfigMap", "settings"), apply_set="app").ok()
    assert "data" not in space.get("configmaps", "settings")


def test_an_unknown_field_is_refused_in_an_inline_definition(space):
    def policy(key):
        rules = [{key: [{"podSelector": {"matchLabels": {"app": "web"}}}]}]
        return o.obj("networking.k8s.io/v1", "NetworkPolicy", "only-web", spec={"podSelector": {}, "ingress": rules})

    assert ("form" in space.apply(definition=policy("form")).error(), space.names("networkpolicies")) == (True, [])
    space.apply(definition=policy("from")).ok()
    message = space.apply(definition=policy("form")).error()
    assert ("form" in message, "matchLabels" in message) == (True, False)  # the server quotes all of a patch
    assert space.get("networkpolicies", "only-web")["spec"]["ingress"] == policy("from")["spec"]["ingress"]
