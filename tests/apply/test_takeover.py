"""Objects that another tool wrote first."""

import pytest

from support import objects as o

pytestmark = pytest.mark.oldest

TOOLS = {
    "kubectl apply": lambda space, plural, obj: space.kubectl("apply", "-f", "-", manifest=obj),
    "kubectl apply --server-side": lambda space, plural, obj: space.kubectl(
        "apply", "--server-side", "-f", "-", manifest=obj
    ),
    # A stand-in: this is the request that kubernetes.core sends. The benchmark runs the real one.
    "kubernetes.core": lambda space, plural, obj: space.create(plural, obj, "OpenAPI-Generator"),
}


@pytest.fixture(params=TOOLS)
def first_written(request, space):
    return lambda plural, obj: TOOLS[request.param](space, plural, obj)


def test_takeover_is_one_write_restarts_nothing_and_dropped_fields_then_go(space, first_written):
    extras = {
        "env": [{"name": "OLD", "value": "1"}],
        "livenessProbe": {"httpGet": {"port": 80}},
        **o.mounting({"configMap": {"name": "settings"}}),
    }
    first_written("deployments", o.deployment(**extras))
    space.wait(o.deployment(**extras), wait_timeout=30)  # while its status still moves, a write may need a second try
    assert space.apply(o.deployment(**extras), check=True).ok().actions == ["unchanged"]
    assert space.writes == []
    result = space.apply(o.deployment(**extras)).ok()
    assert (result.changed, len(space.writes)) == (False, 1)
    assert "taken over from" in result.objects[0]["message"]
    assert space.get("deployments", "web")["metadata"]["generation"] == 1
    assert (space.apply(o.deployment(**extras)).ok().changed, space.writes) == (False, [])

    assert space.apply(o.deployment()).ok().changed
    spec = space.get("deployments", "web")["spec"]["template"]["spec"]
    assert not {"env", "livenessProbe", "volumeMounts", "volumes"} & {*spec, *spec["containers"][0]}


def test_takeover_claims_only_what_the_manifest_declares(space, first_written):
    first_written("configmaps", o.config_map(meta={"labels": {"ours": "1"}}, keep="a", old="b"))
    theirs = {"metadata": {"labels": {"theirs": "1"}}, "data": {"theirs": "c"}}
    space.patch("configmaps", "settings", theirs, "OpenAPI-Generator")  # any Python controller
    assert not space.apply(o.config_map(meta={"labels": {"ours": "1"}}, keep="a", old="b")).ok().changed
    space.apply(o.config_map(keep="a")).ok()
    live = space.get("configmaps", "settings")
    assert (live["data"], live["metadata"]["labels"]) == ({"keep": "a", "theirs": "c"}, {"theirs": "1"})


def test_takeover_with_changes_in_the_same_run(space, first_written):
    first_written("services", o.service())
    first_written("deployments", o.deployment(env=[{"name": "A", "value": "1"}], workingDir="/tmp"))
    from_field = [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]
    changed = o.service(ports=[{"name": "http", "port": 8080}]), o.deployment(env=from_field, workingDir="/tmp")
    assert space.apply(*changed).ok().actions == ["updated", "updated"]
    assert [port["port"] for port in space.get("services", "web")["spec"]["ports"]] == [8080]
    assert (space.apply(*changed).ok().changed, space.writes) == (False, [])
    space.apply(o.deployment()).ok()
    assert not {"env", "workingDir"} & set(space.get("deployments", "web")["spec"]["template"]["spec"]["containers"][0])


def test_restart_annotation_of_kubectl_rollout_stays(space, first_written):
    first_written("deployments", o.deployment())
    space.kubectl("rollout", "restart", "deployment/web")
    assert not space.apply(o.deployment()).ok().changed
    assert (
        "kubectl.kubernetes.io/restartedAt"
        in space.get("deployments", "web")["spec"]["template"]["metadata"]["annotations"]
    )


def test_object_without_managed_fields(space):
    space.create("configmaps", o.config_map(a="1", b="2"))
    space.patch("configmaps", "settings", {"metadata": {"managedFields": [{}]}})
    assert space.apply(o.config_map(a="new", b="2")).ok().changed
    space.apply(o.config_map(a="new")).ok()
    assert space.get("configmaps", "settings")["data"] == {"a": "new"}


def test_export_of_kubectl_get_applies_unchanged_and_after_deletion(space):
    for document in (o.deployment(), o.job(), o.service(), o.config_map()):
        space.kubectl("apply", "-f", "-", manifest=document)
    space.wait().ok()
    export = space.kubectl("get", "deployment/web", "job/migrate", "service/web", "configmap/settings", "-o", "yaml")
    assert space.apply(export).ok().actions == ["unchanged"] * 4
    space.apply(export, state="absent").ok()
    assert space.apply(export).ok().actions == ["created"] * 4
