"""Real releases, each on a cluster of its own. The node is simulated, so no real image runs."""

import time

import pytest

from support.shared import SHARED, needs_shared

# What cannot become ready without real images or a cloud, and the Jobs that delete themselves.
RELEASES = {
    "metallb-native.yaml": ([], 0),
    "microservices-demo.yaml": (["Service frontend-external"], 0),
    "ingress-nginx-cloud.yaml": (["Service ingress-nginx-controller"], 2),
    "contour.yaml": (["Service envoy"], 1),
    "kube-prometheus": (["APIService v1beta1.metrics.k8s.io", "Alertmanager main", "Prometheus k8s"], 0),
}


@needs_shared
@pytest.mark.parametrize("release", RELEASES)
def test_release_applies_in_one_task_then_writes_nothing_and_updates(space, release):
    stuck, jobs = RELEASES[release]
    src = str(SHARED / "data/manifests" / release)
    first = space.apply(src=src, wait_timeout=40 if release == "kube-prometheus" else 15)
    unready = [f"{r['kind']} {r['name']}" for r in first.objects if r["status"] != "ready"]
    assert (sorted(unready), first.get("failed", False)) == (stuck, bool(stuck)), first.msg
    assert first.summary["created"] == first.summary["total"]
    assert all(name.split()[1] in first.msg for name in stuck)
    time.sleep(2)
    second = space.apply(src=src, wait=False).ok()
    assert [r["kind"] for r in second.objects if r["action"] != "unchanged"] == ["Job"] * jobs
    assert len(space.writes) == jobs

    label = [{"op": "add", "path": "/spec/template/metadata/labels/turn", "value": "two"}]
    rules = [dict(zip(("kind", "name"), name.split(), strict=True), ready=True) for name in stuck]
    update = space.apply(src=src, patches=[{"kind": "Deployment", "patch": label}], wait_rules=rules).ok()
    assert (update.warnings, [line for line in update.progress if "cause:" in line]) == ([], [])
    deployments = space.api.get("/apis/apps/v1/deployments")["items"]
    assert {one["spec"]["template"]["metadata"]["labels"].get("turn") for one in deployments} == {"two"}


@needs_shared
def test_metallb_pool_waits_for_its_webhook(space):
    release = str(SHARED / "data/manifests/metallb-native.yaml")
    space.apply(src=release).ok()
    pool = (
        "{apiVersion: metallb.io/v1beta1, kind: IPAddressPool, metadata: {name: p}, spec: {addresses: [192.0.2.0/28]}}"
    )
    assert (
        "webhook ipaddresspoolvalidationwebhook.metallb.io does not answer" in space.apply(pool, wait_timeout=3).error()
    )
    assert len(space.writes) > 2
