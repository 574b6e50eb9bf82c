"""Check mode says what a real run then does, and writes nothing."""

import base64

import pytest

from support import objects as o

pytestmark = pytest.mark.oldest


def check_then_run(space, *documents, **params):
    checked = space.apply(*documents, check=True, diff=True, **params).ok()
    assert space.writes == []
    done = space.apply(*documents, diff=True, **params).ok()
    assert checked.actions == done.actions
    return checked, done


def test_batch_that_brings_its_own_namespace_and_crd(space):
    fresh = f"{space.name}-new"
    documents = o.secret(k="v"), o.widget(space.group), o.crd(space.group), o.namespace(fresh), o.deployment()
    checked, _ = check_then_run(space, *documents, namespace=fresh, apply_set="app")
    assert checked.actions == ["created"] * 5
    checked, _ = check_then_run(space, *documents, namespace=fresh, apply_set="app")
    assert not checked.changed


def test_invalid_object_in_a_namespace_that_does_not_exist_yet(space):
    fresh = f"{space.name}-new"
    result = space.apply(o.namespace(fresh), o.service(ports=[{"port": 99999}]), namespace=fresh, check=True)
    assert "spec.ports[0].port" in result.error()


def test_pod_whose_account_is_in_the_batch(space):
    check_then_run(space, o.pod(pod={"serviceAccountName": "app"}), o.account("app"))


def test_custom_object_that_needs_the_new_schema_of_its_crd(space):
    def version(*names):
        spec = {"type": "object", "properties": {name: {"type": "integer"} for name in names}}
        schema = {"type": "object", "properties": {"spec": spec}}
        return o.crd(space.group, schema=schema), o.widget(space.group, **dict.fromkeys(names, 1))

    space.apply(*version("a")).ok()
    assert check_then_run(space, *version("a", "b"))[0].actions == ["updated", "updated"]


def test_diff_is_that_of_the_real_run(space):
    space.apply(o.config_map(a="1", b="2"), o.deployment(), o.service(), apply_set="app").ok()
    changed = o.config_map(a="new"), o.deployment(image="other")
    checked, done = check_then_run(space, *changed, apply_set="app", prune=True)
    assert checked.actions == ["updated", "updated", "pruned"]
    assert checked.diff == done.diff
    assert (done.diff[0]["before"]["data"], done.diff[0]["after"]["data"]) == ({"a": "1", "b": "2"}, {"a": "new"})


def test_delete_and_recreate(space):
    space.apply(o.job(), o.config_map()).ok()
    check_then_run(space, o.job(image="other"), recreate=True)
    space.apply(o.config_map(), state="absent", check=True, delete_options={"propagationPolicy": "Foreground"}).ok()
    assert "deletionTimestamp" not in space.get("configmaps", "settings")["metadata"]
    check_then_run(space, o.config_map(), state="absent")


def test_failed_job_fails_the_check_as_it_would_the_run(space):
    space.apply(o.job(exit_code=1)).error()
    assert "exit code 1" in space.apply(o.job(exit_code=1), check=True).error()


OLD, NEW = "canary-old-4711", "canary-new-0815"


def assert_discreet(result):
    for value in (OLD, NEW):
        assert value not in result.all_text
        assert base64.b64encode(value.encode()).decode() not in result.all_text


@pytest.mark.parametrize("check", [True, False])
def test_secret_diff_names_keys_and_shows_no_value(space, check):
    space.kubectl("apply", "-f", "-", manifest=o.secret(password=OLD, same=OLD))  # leaves a last-applied annotation
    result = space.apply(o.secret(password=NEW, same=OLD), diff=True, check=check).ok()
    assert_discreet(result)
    assert result.diff["before"]["data"] == {"password": "[hidden, before]", "same": "[hidden]"}
    assert result.diff["after"]["data"] == {"password": "[hidden, after]", "same": "[hidden]"}
    assert "data" not in result.result
    assert_discreet(space.apply(o.secret(), state="absent", diff=True, check=check).ok())


def test_reveal_secrets_opens_the_result_and_not_the_diff(space):
    result = space.apply(o.secret(password=NEW), reveal_secrets=True, diff=True).ok()
    assert base64.b64decode(result.result["data"]["password"]).decode() == NEW
    assert result.diff["after"]["data"] == {"password": "[hidden]"}


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    "mistake",
    [
        {"immutable": NEW},
        {"type": "kubernetes.io/dockerconfigjson"},
        {"stringdata": {"k": NEW}, "type": 1},
        {"data": {"k": NEW}},
    ],
    ids=str,
)
def test_refusal_of_a_secret_shows_no_value(space, mistake, whole):
    space.apply(o.secret(other=OLD)).ok()
    result = space.apply(definition={**o.secret(**{".dockerconfigjson": NEW}), **mistake}, apply=whole)
    assert result.error()
    assert_discreet(result)


@pytest.mark.parametrize(
    ("group", "kind", "spec"),
    [
        (
            "orchestration.sas.com",
            "SASDeployment",
            lambda v: {"userContent": {"files": {"site.yaml": v}}, "license": {"content": v}},
        ),
        ("helm.toolkit.fluxcd.io", "HelmRelease", lambda v: {"values": {"db": {"login": v}, "list": [v]}}),
    ],
    ids=["SASDeployment", "HelmRelease"],
)
def test_user_content_and_helm_values_are_secret_too(space, group, kind, spec):
    space.apply(o.crd(group, kind, version="v1alpha1")).ok()
    for value in (OLD, NEW):
        result = space.apply(o.obj(f"{group}/v1alpha1", kind, "x", spec=spec(value)), diff=True, wait=False).ok()
        assert result.changed
        assert_discreet(result)
    assert "[hidden, after]" in result.all_text


def test_secret_under_a_misspelt_key_or_copied_into_an_annotation(space):
    fresh = f"{space.name}-new"
    misspelt = o.obj("v1", "Secret", "x", stringdata={"k": NEW})
    assert_discreet(space.apply(definition=[o.namespace(fresh), misspelt], namespace=fresh, check=True, diff=True))
    assert_discreet(space.apply(o.secret(meta={"annotations": {"copy": f"k: {NEW}"}}, k=NEW), diff=True).ok())
