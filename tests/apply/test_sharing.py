"""Fields that others write too."""

import base64
import time

import pytest

from lab.api import until
from support import objects as o


def pull_secrets(space):
    return [entry["name"] for entry in space.get("serviceaccounts", "app").get("imagePullSecrets", [])]


def inject(space, manager="injector"):
    live = space.get("serviceaccounts", "app")
    if live and "injected" not in [entry["name"] for entry in live.get("imagePullSecrets", [])]:
        meta = {"resourceVersion": live["metadata"]["resourceVersion"], "annotations": {"injected": "yes"}}
        entries = [*live.get("imagePullSecrets", []), {"name": "injected"}]
        space.patch("serviceaccounts", "app", {"metadata": meta, "imagePullSecrets": entries}, manager)


@pytest.mark.oldest
@pytest.mark.parametrize("whole", [True, False])
def test_twenty_runs_beside_an_injector_write_once(space, whole):
    space.controller(lambda: inject(space))
    assert not space.apply(definition=o.account("app", "mine"), apply=whole).ok().warnings
    until(lambda: "injected" in pull_secrets(space))
    for _ in range(20):
        result = space.apply(definition=o.account("app", "mine"), apply=whole).ok()
        assert (result.changed, space.writes) == (False, [])
    assert result.left == [
        {"object": f"ServiceAccount {space.name}/app", "field": "imagePullSecrets", "manager": "injector"}
    ]
    assert pull_secrets(space) == ["mine", "injected"]


@pytest.mark.parametrize("injector", ["openshift-controller-manager", "OpenAPI-Generator", "kubectl-patch"])
def test_our_entries_come_and_go_and_the_injected_one_stays(space, injector):
    def apply_twice(document, expected):
        assert space.apply(document).ok().changed
        assert (space.apply(document).ok().changed, space.writes) == (False, [])
        assert pull_secrets(space) == expected

    apply_twice(o.account("app", "mine"), ["mine"])
    inject(space, injector)
    apply_twice(o.account("app", "renamed"), ["injected", "renamed"])
    apply_twice(o.obj("v1", "ServiceAccount", "app", automountServiceAccountToken=False), ["injected"])
    assert space.get("serviceaccounts", "app")["metadata"]["annotations"]["injected"] == "yes"


def test_entry_injected_between_our_read_and_our_write_survives(space):
    space.apply(o.account("app", "mine")).ok()

    def race(request):
        inject(space)
        request.forward()

    fault = space.gateway.inject(r"PATCH (?!.*dryRun)", race, times=1)
    assert space.apply(o.account("app", "other")).ok().changed
    assert (fault.hits, pull_secrets(space)) == (1, ["injected", "other"])


def test_persons_removal_of_our_entry_is_corrected(space):
    space.apply(o.account("app", "mine")).ok()
    space.patch("serviceaccounts", "app", {"imagePullSecrets": [{"name": "theirs"}]}, "kubectl-edit")
    assert space.apply(o.account("app", "mine")).ok().changed
    assert pull_secrets(space) == ["theirs", "mine"]


def scale(space, replicas, manager):
    space.api.patch(
        f"{space.path('deployments', 'web')}/scale?fieldManager={manager}", {"spec": {"replicas": replicas}}
    )


@pytest.mark.parametrize("whole", [True, False])
def test_autoscaled_replicas_are_left_alone_through_a_change_of_image(space, whole):
    def apply(**settings):
        return space.apply(
            definition=[o.deployment(spec={"replicas": 2}, **settings), o.autoscaler()], apply=whole
        ).ok()

    apply()
    scale(space, 5, "kube-controller-manager")
    result = apply()
    assert (result.changed, space.writes) == (False, [])
    assert result.objects[0]["message"] == "left spec.replicas to HorizontalPodAutoscaler web"
    assert apply(image="other").changed
    assert space.get("deployments", "web")["spec"]["replicas"] == 5


def test_dropping_replicas_under_an_autoscaler_does_not_reset_them(space):
    space.apply(o.deployment(spec={"replicas": 3})).ok()
    space.create("horizontalpodautoscalers", o.autoscaler())
    assert not space.apply(o.deployment()).ok().changed
    assert space.get("deployments", "web")["spec"]["replicas"] == 3


def test_autoscaled_workload_can_be_stopped_and_started(space):
    for replicas in (2, 0, 2):
        assert space.apply(o.deployment(spec={"replicas": replicas}), o.autoscaler()).ok().changed
        assert space.get("deployments", "web")["spec"]["replicas"] == replicas


def test_manual_scaling_is_drift(space):
    space.apply(o.deployment(spec={"replicas": 1})).ok()
    space.kubectl("scale", "deployment/web", "--replicas=3")
    result = space.apply(o.deployment(spec={"replicas": 1})).ok()
    assert [(field["field"], field["manager"]) for field in result.taken] == [("spec.replicas", "kubectl")]
    assert space.get("deployments", "web")["spec"]["replicas"] == 1


@pytest.mark.parametrize("edit", [{"a": "edited"}, {"a": None}])
def test_persons_edit_or_removal_is_corrected(space, edit):
    space.apply(o.config_map(a="1", b="2")).ok()
    space.patch("configmaps", "settings", {"data": edit}, "kubectl-edit")
    assert space.apply(o.config_map(a="1", b="2")).ok().actions == ["updated"]
    assert space.get("configmaps", "settings")["data"] == {"a": "1", "b": "2"}


@pytest.mark.parametrize("whole", [True, False])
def test_aggregated_role_is_never_emptied(space, whole):
    selectors = [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}]
    role = o.obj(o.RBAC, "ClusterRole", space.name, aggregationRule={"clusterRoleSelectors": selectors}, rules=[])
    space.apply(definition=role, apply=whole).ok()
    until(lambda: space.get("clusterroles", space.name).get("rules"))
    assert (space.apply(definition=role, apply=whole).ok().changed, space.writes) == (False, [])
    role["metadata"]["labels"] = {"a": "b"}
    assert space.apply(definition=role, apply=whole).ok().result["rules"]


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("shipped", ["Cg==", "", "real"])
def test_injected_ca_bundle_is_kept(space, shipped, whole):
    real = base64.b64encode(space.cluster.ca.certificate_pem.encode()).decode()
    injected = base64.b64encode(space.cluster.ca.certificate_pem.encode() * 2).decode()
    hook = o.webhook(
        space.name, space.group, {"url": "https://127.0.0.1:1/", "caBundle": real if shipped == "real" else shipped}
    )
    space.apply(definition=hook, apply=whole).ok()
    change = {"webhooks": [{"name": hook["webhooks"][0]["name"], "clientConfig": {"caBundle": injected}}]}
    space.patch("validatingwebhookconfigurations", space.name, change, "cainjector", "strategic")
    result = space.apply(definition=hook, apply=whole).ok()
    assert (result.changed, space.writes, [field["manager"] for field in result.left]) == (False, [], ["cainjector"])
    hook["webhooks"][0]["timeoutSeconds"] = 2
    assert space.apply(definition=hook, apply=whole).ok().result["webhooks"][0]["clientConfig"]["caBundle"] == injected


def test_secret_that_ships_empty_keeps_what_a_controller_put_in(space):
    shipped = o.obj("v1", "Secret", "cert", type="kubernetes.io/tls", data={"tls.crt": "", "tls.key": ""})
    space.apply(shipped).ok()
    space.patch("secrets", "cert", {"data": {"tls.crt": "YQ==", "tls.key": "Yg=="}}, "rotator")
    assert (space.apply(shipped).ok().changed, space.writes) == (False, [])


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    ("manager", "how", "options", "outcome"),
    [
        ("operator", "merge", {}, "ours"),
        ("kubectl", "apply", {}, "ours"),
        ("kustomize-controller", "apply", {}, "fail"),
        ("helm", "apply", {"on_conflict": "take"}, "ours"),
        ("helm", "apply", {"force_conflicts": True}, "ours"),
        ("helm", "apply", {"on_conflict": "keep"}, "theirs"),
        ("operator", "merge", {"on_conflict": "fail"}, "fail"),
        ("operator", "merge", {"server_side_apply": {"field_manager": "convoy", "force_conflicts": False}}, "fail"),
        ("helm", "apply", {"preserve": [{"kind": "ConfigMap", "path": "data[a.b]"}]}, "theirs"),
        ("operator", "merge", {"preserve": [{"kind": "configmap", "path": "data"}]}, "theirs"),
        ("operator", "merge", {"preserve": [{"kind": "ConfigMap", "name": "other", "path": "data"}]}, "ours"),
    ],
)
def test_who_gets_a_contested_field(space, manager, how, options, outcome, whole):
    def apply(other):
        return space.apply(definition=o.config_map(**{"a.b": "ours", "other": other}), apply=whole, **options)

    apply("1").ok()
    space.patch("configmaps", "settings", o.config_map(**{"a.b": "theirs"}), manager, how)
    result = apply("2")
    live = space.get("configmaps", "settings")["data"]
    if outcome == "fail":
        assert f"{manager} manages data[a.b]" in result.error()
        assert live == {"a.b": "theirs", "other": "1"}
        return
    assert live == {"a.b": outcome, "other": "2"}
    said = result.ok()["taken" if outcome == "ours" else "left"]
    assert [(field["field"], field["manager"]) for field in said] == [("data[a.b]", manager)]
    assert (apply("2").ok().changed, space.writes) == (False, [])


def test_preserve_merges_a_list_and_keeps_a_value_inside_one(space):
    def apply(members, size):
        rules = [{"kind": "Widget", "path": "spec.members"}, {"kind": "Widget", "path": "spec.pools[*].size"}]
        pools = [{"name": "a", "size": 1, "color": size}]
        return space.apply(o.crd(space.group), o.widget(space.group, members=members, pools=pools), preserve=rules).ok()

    apply(["x"], "red")
    space.patch(
        "widgets", "w", {"spec": {"members": ["x", "injected"], "pools": [{"name": "a", "size": 7, "color": "red"}]}}
    )
    assert (apply(["x"], "red").changed, space.writes) == (False, [])
    apply(["y"], "blue")
    assert space.get("widgets", "w")["spec"] == {
        "members": ["injected", "y"],
        "pools": [{"name": "a", "size": 7, "color": "blue"}],
    }
    assert (apply(["y"], "blue").changed, space.writes) == (False, [])


def test_manager_that_undoes_our_write_is_named_with_the_rule_that_ends_it(space):
    def undo():
        live = space.get("deployments", "web")
        if live and live["spec"]["template"]["spec"]["containers"][0]["image"] != "mirror/x":
            change = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "mirror/x"}]}}}}
            space.patch("deployments", "web", change, "rewriter", "strategic")

    space.controller(undo)
    field = "spec.template.spec.containers[name=main].image"
    for _ in range(2):
        warnings = " ".join(space.apply(o.deployment(delay=1)).ok().warnings)
        assert f"rewriter undid our write to {field}" in warnings
        assert f"preserve: [{{kind: Deployment, path: '{field}'}}]" in warnings
    time.sleep(0.2)
    calm = space.apply(o.deployment(delay=1), preserve=[{"kind": "Deployment", "path": field}]).ok()
    assert (calm.changed, calm.warnings, space.writes) == (False, [], [])
