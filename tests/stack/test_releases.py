"""Real releases as the parts of one stack. The node is simulated, so no real image runs."""

import pytest

from support import objects as o
from support.shared import SHARED, needs_shared
from support.stacks import Platform, actions

PARTS = {
    "metallb": ("metallb-native.yaml", []),
    "nginx": ("ingress-nginx-cloud.yaml", ["metallb"]),
    "contour": ("contour.yaml", ["metallb"]),
    "shop": ("microservices-demo.yaml", ["nginx", "contour"]),
    "monitoring": ("kube-prometheus", []),
}
# What cannot become ready without real images or a cloud.
RULES = [{"kind": kind, "ready": True} for kind in ("Service", "APIService", "Alertmanager", "Prometheus")]


@needs_shared
@pytest.mark.parametrize("size", ["four", "all five"])
def test_from_an_empty_cluster_to_the_teardown(space, tmp_path, size):
    stack, api = Platform(space, tmp_path), space.api
    rows = list(PARTS.items())[: 4 if size == "four" else 5]
    parts = [{"name": name, "src": str(SHARED / "data/manifests" / src), "needs": needs} for name, (src, needs) in rows]
    proxy = o.obj("projectcontour.io/v1", "HTTPProxy", "door", spec={"virtualhost": {"fqdn": "shop.example.com"}})
    parts.append(stack.chart("door", proxy, needs=["shop"]))
    options = {"wait_rules": [*RULES, {"kind": "HTTPProxy", "ready": True}], "wait_timeout": 240}

    plan = stack(*parts, check=True, **options).ok()
    done = stack(*parts, expect_plan=plan.plan_digest, **options).ok()
    assert plan.summary["created"] == done.summary["created"] == done.summary["ready"] == done.summary["total"]
    assert set(actions(done).values()) == {"created"}
    assert stack.info(wait_rules=options["wait_rules"]).ok().problems == []
    again = stack(*parts, check=True, **options).ok()
    assert {one["kind"] for one in again.objects if one["action"] != "unchanged"} <= {"Job"}  # which delete themselves

    assert stack.remove(wait_timeout=240).ok().kept == []
    assert api.get("/apis/apps/v1/deployments")["items"] == []
    assert api.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions")["items"] == []
