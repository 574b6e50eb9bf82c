"""Puts a user's requests under the API server's flow control, which counts them and can turn them away."""

from .api import until

_ROOT = "/apis/flowcontrol.apiserver.k8s.io/v1"
READS, WRITES = ("get", "list", "watch"), ("create", "update", "patch", "delete", "deletecollection")


def admit(api, user):
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "User", "name": user}],
    }
    api.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {"metadata": {"name": user}, **binding})


def narrow_level(api, name):
    """A priority level with the smallest share, and no queue."""
    limited = {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
    body = {"metadata": {"name": name}, "spec": {"type": "Limited", "limited": limited}}
    api.call("POST", f"{_ROOT}/prioritylevelconfigurations", body)


def route(api, name, user, verbs, level="global-default"):
    everything = {"verbs": verbs, "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": True}
    rule = {
        "subjects": [{"kind": "User", "user": {"name": user}}],
        "resourceRules": [everything],
        "nonResourceRules": [{"verbs": verbs, "nonResourceURLs": ["*"]}],
    }
    spec = {"priorityLevelConfiguration": {"name": level}, "matchingPrecedence": 500, "rules": [rule]}
    api.call("POST", f"{_ROOT}/flowschemas", {"metadata": {"name": name}, "spec": spec})
    until(lambda: api.get(f"{_ROOT}/flowschemas/{name}")["status"])


def count(api, name, outcome="dispatched"):
    """Of the requests on that route; `outcome` may also be rejected."""
    samples = api.metric(f"apiserver_flowcontrol_{outcome}_requests_total")
    return int(sum(value for labels, value in samples.items() if f'flow_schema="{name}"' in labels))
