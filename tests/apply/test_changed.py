"""`changed` is exact, an unchanged object is not written, and whole documents differ from patches."""

import copy
import time

import pytest

from bench import manifests
from support import objects as o

pytestmark = pytest.mark.oldest

NOISY = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {}, creationTimestamp: null}
    spec:
      hostNetwork: false
      containers:
      - {name: c, image: x, env: [], resources: {requests: {cpu: 0.1, memory: 1024Mi}}, ports: [{containerPort: 80}]}
status: {}
"""


def test_second_run_writes_nothing_even_where_an_apply_would_bump_the_version(space):
    volumes = [{"metadata": {"name": "v"}, "spec": o.claim()["spec"]}]
    documents = [
        NOISY,
        o.workload("StatefulSet", "db", spec={"replicas": 0, "serviceName": "db", "volumeClaimTemplates": volumes}),
        o.obj(o.RBAC, "RoleBinding", "nobody", roleRef={"kind": "Role", "name": "r"}, subjects=[]),
        o.deployment("env", env=[{"name": "N", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]),
        o.secret(password="p"),
        o.service(clusterIP=""),
        o.obj("v1", "ConfigMap", "empty", data=None),
        o.account("app"),
    ]
    assert space.apply(*documents).ok().summary["created"] == len(documents)
    time.sleep(1.1)  # managedFields have whole seconds
    assert not space.apply(*documents).ok().changed
    assert space.writes == []


@pytest.mark.parametrize("make", [o.config_map, o.secret])
def test_dropped_key_goes_and_others_keys_stay(space, make):
    plural = make(k="v")["kind"].lower() + "s"
    space.apply(make("x", keep="a", old="b")).ok()
    space.patch(plural, "x", {"data": {"theirs": "Yw=="}})
    result = space.apply(make("x", keep="a")).ok()
    assert result.changed
    assert result.objects[0]["message"] == "removed data.old"
    assert set(space.get(plural, "x")["data"]) == {"keep", "theirs"}


def test_object_too_large_for_the_last_applied_annotation(space):
    space.apply(o.config_map(big="x" * 300_000)).ok()
    assert "annotations" not in space.get("configmaps", "settings")["metadata"]


def test_any_text_arrives_as_written(space):
    data = {
        "emoji": "🚢 \u2028 \x85 \x7f \ufeff \x00",
        "braces": "{{ $labels.pod }} is down",
        "quoted": "no",
        "tab": "a\tb\r\n",
    }
    space.apply(definition=o.config_map(**data), apply=True).ok()
    assert space.get("configmaps", "settings")["data"] == data
    assert not space.apply(definition=o.config_map(**data), apply=True).ok().changed


def test_dates_colons_equals_and_numeric_keys_stay_text(space):
    data = "\n  day: 2024-01-02\n  at: 2024-01-02T03:04:05Z\n  ports: 22:22\n  9000: a/b:80\n  match: ="
    space.apply("kind: ConfigMap\nmetadata: {name: x}\ndata:" + data).ok()
    expected = {"day": "2024-01-02", "at": "2024-01-02T03:04:05Z", "ports": "22:22", "9000": "a/b:80", "match": "="}
    assert space.get("configmaps", "x")["data"] == expected


@pytest.mark.parametrize("whole", [True, False])
def test_numbers_given_as_text_are_converted_where_the_schema_wants_integers(space, whole):
    ports = [{"port": "80", "targetPort": "http"}]
    space.apply(definition=[o.service(ports=ports), o.deployment(spec={"replicas": "2"})], apply=whole).ok()
    assert space.get("services", "web")["spec"]["ports"] == [{"port": 80, "targetPort": "http", "protocol": "TCP"}]
    assert space.get("deployments", "web")["spec"]["replicas"] == 2


def test_labels_alone_on_a_secret_erase_nothing(space):
    space.apply(o.secret(password="p")).ok()
    assert space.apply(o.obj("v1", "Secret", "login", {"labels": {"team": "a"}})).ok().changed
    assert not space.apply(o.secret(password="p")).ok().changed
    live = space.get("secrets", "login")
    assert (live["data"], live["metadata"]["labels"]) == ({"password": "cA=="}, {"team": "a"})


def test_bare_namespace_after_a_labelled_one_erases_nothing(space):
    space.apply(o.namespace(space.name, labels={"team": "a"})).ok()
    assert not space.apply(o.namespace(space.name)).ok().changed
    assert not space.apply(kind="Namespace", name=space.name).ok().changed
    assert space.get("namespaces", space.name)["metadata"]["labels"]["team"] == "a"


def test_inline_fragment_merges_by_key_and_null_deletes(space):
    space.apply(o.deployment(env=[{"name": "A", "value": "1"}], workingDir="/tmp")).ok()
    containers = [{"name": "main", "env": [{"name": "B", "value": "2"}], "workingDir": None}]
    fragment = o.obj("apps/v1", "Deployment", "web", spec={"template": {"spec": {"containers": containers}}})
    assert space.apply(definition=fragment).ok().changed
    container = space.get("deployments", "web")["spec"]["template"]["spec"]["containers"][0]
    assert ({entry["name"] for entry in container["env"]}, container["image"]) == ({"A", "B"}, o.IMAGE)
    assert "workingDir" not in container
    assert not space.apply(definition=fragment).ok().changed
    assert space.writes == []


def test_explicit_apply_overrides_the_form(space):
    space.apply(definition=o.config_map(a="1", b="2"), apply=True).ok()
    space.apply(o.config_map(c="3"), apply=False).ok()
    space.apply(definition=o.config_map(a="1"), apply=True).ok()
    assert space.get("configmaps", "settings")["data"] == {"a": "1", "c": "3"}


def test_duplicate_env_names_work_as_they_do_with_create(space):
    env = [{"name": "A", "value": "x"}, {"name": "A", "value": "z"}]
    assert "Remove the duplicate" in space.apply(o.deployment(env=env)).ok().warnings[0]
    assert not space.apply(o.deployment(env=env)).ok().changed
    assert space.writes == []
    assert space.apply(o.deployment(env=env, image="other")).ok().changed
    assert space.get("deployments", "web")["spec"]["template"]["spec"]["containers"][0]["env"] == env


def test_switch_to_recreate_clears_the_defaulted_rolling_update(space):
    space.apply(o.deployment()).ok()
    recreating = o.deployment(spec={"strategy": {"type": "Recreate"}})
    assert space.apply(recreating, check=True).ok().actions == ["updated"]
    assert space.apply(recreating).ok().actions == ["updated"]
    assert space.get("deployments", "web")["spec"]["strategy"] == {"type": "Recreate"}
    assert not space.apply(recreating).ok().changed
    assert space.writes == []


def test_many_objects_share_few_connections_and_reads_do_not_grow_with_them(space):
    documents = [o.config_map(f"c{n}") for n in range(200)]
    assert space.apply(*documents, concurrency=4).ok().summary["created"] == 200
    assert space.gateway.most_in_flight <= 4
    assert space.gateway.connections <= 4
    assert len(space.gateway.requests) <= 205
    assert not space.apply(*documents).ok().changed
    assert [line.split("?")[0] for line in space.gateway.requests] == [
        "GET /version",
        "GET /api/v1",
        f"GET {space.path('configmaps')}",
    ]


FIELD = {"fieldRef": {"fieldPath": "metadata.name"}}
LIMIT = {"resourceFieldRef": {"resource": "limits.cpu", "containerName": "main"}}


def with_defaults_inside_atomic_values(group):
    files = {"items": [{"path": "name", **FIELD}, {"path": "cpu", **LIMIT}]}
    sources = [{"serviceAccountToken": {"path": "token"}}, {"downwardAPI": files}]
    settings = {
        "env": [{"name": "POD", "valueFrom": FIELD}, {"name": "CPU", "valueFrom": LIMIT}],
        "pod": {"volumes": [{"name": "a", "downwardAPI": files}, {"name": "b", "projected": {"sources": sources}}]},
    }
    claims = [{key: o.claim()[key] for key in ("metadata", "spec")}]
    subjects = [{"kind": kind, "name": "a"} for kind in ("User", "Group", "ServiceAccount")]
    ports = [{"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]}]
    return [
        o.workload("StatefulSet", "db", spec={"replicas": 0, "volumeClaimTemplates": claims}, **settings),
        o.obj(o.RBAC, "RoleBinding", "view", roleRef={"kind": "ClusterRole", "name": "view"}, subjects=subjects),
        o.obj(
            "networking.k8s.io/v1", "NetworkPolicy", "dns", spec={"podSelector": {}, "ingress": ports, "egress": ports}
        ),
        o.webhook(group, group, {"url": "https://127.0.0.1:9"}),
    ]


@pytest.mark.oldest
def test_defaults_inside_atomic_values_cost_no_dry_run_and_hide_no_drift(space):
    documents = with_defaults_inside_atomic_values(space.group)
    space.apply(*documents).ok()
    assert not space.apply(*documents).ok().changed
    assert [line for line in space.gateway.requests if not line.startswith("GET")] == []

    other = copy.deepcopy(documents)  # the same manager, so that ownership does not give the difference away
    other[0]["spec"]["template"]["spec"]["volumes"][1]["projected"]["sources"][0]["serviceAccountToken"] |= {
        "expirationSeconds": 7200
    }
    other[2]["spec"]["egress"][0]["ports"][0]["protocol"] = "SCTP"
    other[3]["webhooks"][0]["rules"][0]["scope"] = "Namespaced"
    for definition in (other, documents):
        assert space.apply(*definition).ok().actions == ["updated", "unchanged", "updated", "updated"]
    space.apply(documents[3], state="absent").ok()


def test_requests_of_an_unchanged_run_grow_with_kinds_and_namespaces_not_with_objects(space):
    for services in (6, 24):
        documents = manifests.viya_shaped(services)
        space.apply(*documents).ok()
        assert not space.apply(*documents).ok().changed
        assert len(space.gateway.requests) == 13, space.gateway.requests  # the version, 5 API groups and 7 kinds


def test_crowded_namespace_is_not_listed_for_a_few_objects(space):
    space.apply(*(o.config_map(f"other-{n}") for n in range(300))).ok()
    own = [o.config_map(f"own-{n}") for n in range(5)]
    space.apply(*own).ok()
    assert not space.apply(*own).ok().changed
    assert [line.partition("?")[2] for line in space.gateway.requests if "?" in line] == ["limit=30"]
