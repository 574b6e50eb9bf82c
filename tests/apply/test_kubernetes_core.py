"""The remaining options and return values of kubernetes.core.k8s."""

import base64
import json

import pytest

from support import objects as o


def test_patched_changes_what_exists_and_creates_nothing(space):
    result = space.apply(o.config_map(), state="patched").ok()
    assert (result.actions, space.names("configmaps")) == (["skipped"], [])
    assert "does not create" in result.warnings[0]
    space.apply(o.config_map(a="1")).ok()
    space.apply(o.config_map(b="2"), state="patched").ok()
    assert space.get("configmaps", "settings")["data"] == {"a": "1", "b": "2"}


@pytest.mark.parametrize("kind", ["ConfigMap", "configmaps", "configmap", "cm"])
def test_kind_with_name_and_a_partial_definition(space, kind):
    result = space.apply(kind=kind, name="x").ok()
    assert (result.method, result.result["kind"]) == ("create", "ConfigMap")
    assert space.apply(kind=kind, name="x", definition={"data": {"a": "1"}}).ok().result["data"] == {"a": "1"}


def test_generate_name_creates_on_every_run(space):
    for whole in (True, False):
        result = space.apply(definition={"kind": "ConfigMap", "data": {}}, generate_name="x-", apply=whole).ok()
        assert result.objects[0]["name"] == result.result["metadata"]["name"]
    assert len(space.names("configmaps")) == 2


def test_label_selectors_filter_documents(space):
    documents = (o.config_map(name, {"labels": {"tier": name}}) for name in "ab")
    assert space.apply(*documents, label_selectors=["tier!=b"]).ok().actions == ["created", "skipped"]
    assert space.names("configmaps") == ["a"]


def test_hidden_fields_leave_result_and_diff(space):
    hidden = ["metadata.managedFields", "data[a.b]"]
    result = space.apply(o.config_map(**{"a.b": "private", "c": "2"}), hidden_fields=hidden, diff=True).ok()
    assert result.result["data"] == result.diff["after"]["data"] == {"c": "2"}
    assert "managedFields" not in result.result["metadata"]


def test_continue_on_error_passes_and_records(space):
    result = space.apply(
        o.service(ports=[{"port": 0}]), o.deployment(), continue_on_error=True, return_objects=True
    ).ok()
    assert [(r["action"], r["status"]) for r in result.objects] == [("failed", "failed"), ("created", "ready")]
    assert "spec.ports[0].port" in result.result["results"][0]["error"]["msg"]


@pytest.mark.parametrize("whole", [True, False])
def test_validate(space, whole):
    documents = [o.config_map(), o.deployment(spec={"replicaz": 1})]
    assert "replicaz" in space.apply(definition=documents, apply=whole, validate={"fail_on_error": True}).error()
    assert space.writes == []
    lenient = space.apply(definition=documents, apply=whole, validate={"fail_on_error": False}).ok()
    assert lenient.actions == ["created", "created"]
    assert "replicaz" in lenient.warnings[0]
    assert (
        not space.apply(definition=documents, apply=whole, validate={"fail_on_error": True, "strict": False})
        .ok()
        .changed
    )


def test_force_replaces(space):
    space.create("configmaps", o.config_map(a="1", b="2"))
    assert space.apply(definition=o.config_map(a="1"), force=True).ok().method == "replace"
    assert space.get("configmaps", "settings")["data"] == {"a": "1"}
    assert (space.apply(definition=o.config_map(a="1"), force=True).ok().changed, space.writes) == (False, [])


@pytest.mark.parametrize(
    ("merge_type", "ports"), [(["strategic-merge"], {80, 81}), (["merge"], {81}), (None, {80, 81})]
)
def test_merge_type(space, merge_type, ports):
    space.apply(o.service()).ok()
    result = space.apply(definition=o.service(ports=[{"name": "b", "port": 81}]), merge_type=merge_type).ok()
    assert {port["port"] for port in result.result["spec"]["ports"]} == ports


def test_patch_of_a_custom_object_falls_back_to_a_json_merge(space):
    space.apply(o.crd(space.group), o.widget(space.group, a=1)).ok()
    assert space.apply(definition=o.widget(space.group, b=2)).ok().result["spec"] == {"a": 1, "b": 2}


def test_field_manager(space):
    result = space.apply(definition=o.config_map(), apply=True, server_side_apply={"field_manager": "ansible"}).ok()
    assert (result.method, [m["manager"] for m in result.result["metadata"]["managedFields"]]) == ("apply", ["ansible"])


def test_shape_of_the_result(space):
    one = space.apply(o.deployment()).ok()
    assert (one.result["status"]["availableReplicas"], type(one.duration)) == (1, int)
    assert "result" not in space.apply(o.deployment(), o.config_map()).ok()
    several = space.apply(o.deployment(), o.config_map(), return_objects=True).ok().result["results"]
    assert [(entry["changed"], entry["result"]["kind"]) for entry in several] == [
        (False, "Deployment"),
        (False, "ConfigMap"),
    ]
    failure = space.apply(o.claim(), wait_timeout=0)
    assert failure.result == o.obj("v1", "PersistentVolumeClaim", "data", {"namespace": space.name})


def test_namespace_comes_from_document_then_option_then_context(space):
    config = space.gateway.kubeconfig
    config["contexts"][0]["context"]["namespace"] = space.name
    documents = (
        o.config_map(space.name),
        o.config_map(space.name, {"namespace": "kube-public"}),
        o.namespace(space.name, namespace="x"),
    )

    def namespaces(**params):
        return [record["namespace"] for record in space.apply(*documents, check=True, **params).ok().objects]

    assert namespaces(namespace="kube-system") == ["kube-system", "kube-public", ""]
    assert namespaces(namespace=None) == [space.name, "kube-public", ""]
    del config["contexts"][0]["context"]["namespace"]
    assert namespaces(namespace=None) == ["default", "kube-public", ""]


def test_same_object_twice_is_merged_if_identical_and_refused_if_not(space):
    assert space.apply(o.config_map(), o.config_map(meta={"namespace": space.name})).ok().actions == ["created"]
    message = space.apply(o.secret(k="v"), o.config_map(a="1"), o.config_map(a="2")).error()
    assert "line 5: ConfigMap" in message
    assert "also defined at definition, line 3, and they differ in data.a" in message
    assert space.writes == []


def test_force_leaves_what_kubernetes_itself_added(space):
    space.apply(o.deployment(), o.claim(), wait_rules=[{"kind": "PersistentVolumeClaim", "ready": True}]).ok()
    assert not space.apply(o.deployment(), o.claim(), force=True, wait=False).ok().changed


def test_kind_in_lower_case_is_cleaned_like_the_real_one(space):
    for values in ({"a": "1", "old": "2"}, {"a": "1"}):
        assert space.apply({**o.secret(**values), "kind": "secret"}).ok().changed


def test_empty_definition_with_kind_and_name(space):
    assert space.apply(definition={}, kind="ConfigMap", name="x").ok().actions == ["created"]


def test_malformed_patch_is_not_retried(space):
    space.apply(o.service()).ok()
    assert "was not written" in space.apply(definition=o.service(ports=["a"]), wait_timeout=3000).error()


def test_bare_manifest_says_what_it_leaves(space):
    space.apply(o.obj("v1", "ServiceAccount", "app", {"annotations": {"role": "admin"}})).ok()
    assert (
        "metadata.annotations.role stay" in space.apply(o.obj("v1", "ServiceAccount", "app")).ok().objects[0]["message"]
    )


def test_kind_with_a_bare_version_is_found_in_the_one_group_that_serves_it(space):
    space.apply(o.deployment(), *(o.crd(space.group, kind, version="v1alpha1") for kind in ("Widget", "Twin"))).ok()
    assert space.apply(kind="Deployment", name="web", definition={"spec": {"replicas": "2"}}).ok().changed
    assert space.wait(kind="Deployment", name="web").ok().objects[0]["api_version"] == "apps/v1"
    assert space.apply(kind="deploy", name="web", state="absent").ok().actions == ["deleted"]
    custom = {"spec": {"replicas": "2", "args": [{"a": 1}]}}
    result = space.apply(kind="Widget", api_version="v1alpha1", name="w", definition=custom, wait=False).ok()
    assert result.result["spec"] == custom["spec"]
    space.apply(o.crd(f"other.{space.group}", "Twin", version="v1alpha1")).ok()
    message = space.apply(kind="Twin", api_version="v1alpha1", name="w", state="absent").error()
    assert f"other.{space.group}/v1alpha1" in message


@pytest.mark.oldest
@pytest.mark.parametrize("check", [False, True])
def test_kinds_that_can_only_be_created(space, check):
    asked = {"resourceAttributes": {"verb": "get", "resource": "pods", "namespace": space.name}}
    for kind, more in (("SelfSubject", {}), ("Subject", {"user": "nobody"}), ("LocalSubject", {"user": "nobody"})):
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": f"{kind}AccessReview", "spec": {**asked, **more}}
        assert space.apply(definition=review, check=check).ok().result["status"]["allowed"] == (not more)
    token = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": "canary-token"}}
    assert "canary" not in space.apply(token, o.config_map(), check=check, diff=True, return_objects=True).ok().all_text


def test_project_request_is_made_once(space):
    """A stand-in for OpenShift's API, after its discovery entry and its reply to a project that exists."""
    group, entry = "project.openshift.io/v1", {"name": "projectrequests", "kind": "ProjectRequest", "namespaced": False}
    listed, project = {"resources": [{**entry, "verbs": ["create", "list"]}]}, o.obj(group, "Project", "shop")
    exists = {"kind": "Status", "code": 409, "reason": "AlreadyExists", "message": "shop already exists"}
    space.gateway.inject(f"GET /apis/{group}$", lambda request: request.answer(200, listed))
    space.gateway.inject("POST .*projectrequests", lambda request: request.answer(201, project), times=1)
    space.gateway.inject("POST .*projectrequests", lambda request: request.answer(409, exists))
    runs = [space.apply(kind="ProjectRequest", api_version=group, name="shop").ok().actions for _ in range(2)]
    assert runs == [["created"], ["unchanged"]]


def test_failure_has_the_servers_reason(space):
    space.patch("configmaps", "settings", o.config_map(a="1"), "flux", "apply")
    for document, params, reason in (
        (o.config_map(a="2"), {}, "Conflict"),
        (o.config_map("other"), space.user_with(("pods", "get")), "Forbidden"),
        (o.config_map("other"), {"namespace": "no-such"}, "Not Found"),
        (o.service(ports=[{"port": 0}]), {}, "Unprocessable Entity"),
    ):
        assert space.apply(document, **params)["reason"] == reason
        assert space.apply(document, continue_on_error=True, **params).ok()["error"]["reason"] == reason


def test_refused_login_or_impersonation_has_a_reason_too(space):
    for token, more, reason in (
        ("wrong", {}, "Unauthorized"),
        (space.cluster.user_token, {"impersonate_user": "x"}, "Forbidden"),
    ):
        assert (
            space.apply(o.config_map(), kubeconfig=space.cluster.config({"token": token}), **more)["reason"] == reason
        )


def test_empty_definition_with_kind_and_name_is_that_object(space):
    assert space.apply(definition="", kind="ConfigMap", name="x").ok().actions == ["created"]
    assert not space.apply(definition="", kind="ConfigMap", state="absent", delete_all=True).ok().changed


def test_stale_resource_version_in_an_inline_patch_is_told(space):
    version = {"resourceVersion": space.apply(o.config_map(a="1")).ok().result["metadata"]["resourceVersion"]}
    assert space.apply(definition=o.config_map(meta=version, a="2")).ok().warnings == []
    assert "resourceVersion in the definition" in space.apply(definition=o.config_map(meta=version, a="3")).warnings[0]
    assert space.apply(o.config_map(meta=version, a="4")).ok().warnings == []  # an export


@pytest.mark.oldest
def test_behind_ansible_operators_proxy_every_object_gets_its_owner(space):
    """A stand-in for the proxy, after its source: the user's name is the owner, and only a POST gets the reference."""
    uid = space.create("configmaps", o.config_map("parent"))["metadata"]["uid"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": uid}

    def add_owner(request):
        body = json.loads(request.sent)
        body["metadata"]["ownerReferences"] = [owner]
        request.sent = json.dumps(body).encode()
        request.headers.replace_header("Content-Length", str(len(request.sent)))
        request.forward()

    space.gateway.inject("^POST", add_owner)
    user = base64.urlsafe_b64encode(json.dumps(owner).encode()).decode()
    params = {"kubeconfig": space.cluster.config({}, server=space.gateway.url.replace("//", f"//{user}@"))}
    documents = o.config_map(a="1", b="2"), o.deployment(), o.secret(k="v")
    assert space.apply(*documents, **params).ok().actions == ["created"] * 3
    assert (space.apply(*documents, **params).ok().changed, space.writes) == (False, [])
    space.apply(o.config_map(a="1"), {**o.secret(k="v"), "type": "example.com/other"}, recreate=True, **params).ok()
    live = [space.get(*place) for place in (("configmaps", "settings"), ("deployments", "web"), ("secrets", "login"))]
    assert ([obj["metadata"]["ownerReferences"] for obj in live], live[0]["data"]) == ([[owner]] * 3, {"a": "1"})
    assert "replicaz" in space.apply(o.deployment("typo", spec={"replicaz": 1}), **params).error()
    assert space.names("deployments") == ["web"]
