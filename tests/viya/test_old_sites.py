"""Taking over what viya4-deployment left, on the real API server with the real Helm."""

import json

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils import _viya_steps as viya
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline import removal as baseline_removal
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline import steps as baseline
from support import charts
from support import objects as o
from support.old_sites import LB, PROJECTS, RELEASES, OldSite
from support.playbooks import Playbooks
from support.viya_builds import transformer

ENVOY = "/api/v1/namespaces/projectcontour/services/contour-envoy"
NARROWER = {"LOADBALANCER_SOURCE_RANGES": ["10.1.0.0/16"]}


@pytest.fixture(scope="module")
def repo():
    with charts.repository(balancers=True) as server:
        yield server


@pytest.fixture
def left_by(site, repo):
    return lambda release, provider: OldSite(site, repo, release, provider)


def said(result):
    return " ".join([result.msg, *result.warnings])


@pytest.mark.parametrize("provider", PROJECTS)
@pytest.mark.parametrize("release", RELEASES)
def test_deploy_takes_over_without_harm(left_by, operator, release, provider):
    old = left_by(release, provider).leave_baseline().leave_viya()
    site, classes, running = old.site, old.classes(), old.running()
    playbooks = Playbooks(site.folder, old.space.cluster, "own")
    config = playbooks.write("ansible-vars.yaml", yaml.safe_dump(site.variables))
    flags = ["-e", f"CONFIG={config}", "-e", f"TFSTATE={site.variables['TFSTATE']}", "-e", f"BASE_DIR={site.folder}"]
    output = playbooks.command("ansible-playbook", "convoy.k8s.deploy", *flags, "--tags", "baseline,viya,install").ok()

    assert "Nothing in the running Viya restarts" in output, output
    assert ("someone else installed" in output, "canary" in output) == (False, False), output
    assert {name: found for name, found in old.classes().items() if name in classes} == classes
    assert old.running() == running
    assert operator.runs == 1
    assert old.space.kubectl("get", "clusterrolebindings", "-o=name").count("sasoperator") == 1
    controllers = {"projectcontour", "ingress-nginx"} & set(old.space.names("namespaces"))
    assert controllers == {"projectcontour" if old.since("v9.9.0") else "ingress-nginx"}
    assert [site.perform(step).ok().changed for step in (baseline.INSTALL, viya.INSTALL)] == [False, False]


def test_what_cannot_change_is_refused_before_any_write(left_by):
    old = left_by("v9.9.0", "aws").leave_baseline().leave_viya()
    site, classes, running = old.site, old.classes(), old.running()
    other_share = {"storageClass": {"parameters": {"share": "/x"}}}
    for variable, value, check, step, text in (
        ("EBS_CSI_RABBITMQ_STORAGE_CLASS_VOLUME_TYPE", "gp3", "cluster.live_classes", baseline, "which has type io2"),
        ("EBS_CSI_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY", "Retain", "cluster.live_classes", baseline, "io2-vol-pg"),
        ("V4_CFG_RWX_FILESTORE_ENDPOINT", "10.9.9.9", "cluster.live_classes", baseline, "has server 192.168.129.5"),
        ("CSI_DRIVER_NFS_CONFIG", other_share, "cluster.live_classes", baseline, "/pvs"),
        ("V4_CFG_RABBITMQ_STORAGECLASS", "sas", "cluster.claims", viya, "sas-rabbitmq-server has io2-vol-mq"),
        ("V4_CFG_STORAGECLASS", "io2-vol-pg", "cluster.claims", viya, "PersistentVolumeClaim sas-common-files"),
    ):  # fmt: skip
        level, message = site.verdict(check, **{variable: value})
        assert (level, f"{variable} (an extra var)" in message, text in message) == ("fail", True, True), message
        assert text in site.perform(step.INSTALL, **{variable: value}).error()
    assert (old.classes(), old.running(), site.deploy_dir.exists()) == (classes, running, False)

    # The way out that the message names.
    old.space.delete("storageclasses", "sas")
    site.perform(baseline.INSTALL, V4_CFG_RWX_FILESTORE_ENDPOINT="10.9.9.9").ok()
    assert old.space.get("storageclasses", "sas")["parameters"]["server"] == "10.9.9.9"


def test_a_class_that_is_named_outlives_its_place_in_the_release_and_an_uninstall(left_by):
    old = left_by("v9.9.0", "aws").leave_baseline()
    site, claim = old.site, o.claim("data")
    claim["spec"]["storageClassName"] = "io2-vol-mq"
    old.space.create("persistentvolumeclaims", claim)
    site.variables |= {f"EBS_CSI_{user}_STORAGE_CLASS_NAME": user.lower() for user in ("RABBITMQ", "CRUNCHY")}
    first = said(site.perform(baseline.INSTALL).ok())
    assert "io2-vol-mq is no longer asked for, and stays for PersistentVolumeClaim" in first
    assert "io2-vol-pg, which nothing names, is deleted" in first
    assert sorted(old.classes()) == ["crunchy", "gp3", "io2-vol-mq", "rabbitmq", "sas"]
    assert not site.perform(baseline.INSTALL).ok().changed
    assert "the release kube-system/aws-ebs-csi-driver" in said(site.perform(baseline_removal.uninstall).ok())
    assert ("io2-vol-mq" in old.classes(), "sas" in old.classes()) == (True, False)


def test_classes_that_were_deleted_from_under_a_viya_come_back(left_by):
    """As release 1.0 of this collection did to such a site."""
    old = left_by("v9.9.0", "aws").leave_baseline().leave_viya()
    before = old.classes()
    old.site.perform(baseline.INSTALL).ok()
    values = {
        "controller": {"k8sTagClusterId": "lab"},
        "storageClasses": [{"name": "gp3-vol-mq", "reclaimPolicy": "Delete"}],
    }
    old.helm("kube-system/aws-ebs-csi-driver", "aws-ebs-csi-driver", "2.38.1", values)
    assert "io2-vol-mq" not in old.classes()
    old.site.perform(baseline.INSTALL).ok()
    assert [old.classes()[name][1:] for name in before] == [found[1:] for found in before.values()]


def test_the_ingress_ends_as_closed_as_the_variables_say_or_the_run_is_red(left_by):
    old = left_by("v9.9.0", "aws").leave_baseline()
    site, api = old.site, old.space.api
    site.components = ["baseline"]
    site.perform(baseline.INSTALL, **NARROWER).ok()
    assert api.get(ENVOY)["spec"]["loadBalancerSourceRanges"] == ["10.1.0.0/16", "203.0.113.7/32"]

    # With the variable and the state gone, it is neither opened nor moved.
    bare = {"LOADBALANCER_SOURCE_RANGES": None, "TFSTATE": None, "PROVIDER": "aws"}
    site.perform(baseline.INSTALL, **bare).ok()
    envoy = api.get(ENVOY)
    assert envoy["spec"]["loadBalancerSourceRanges"] == ["10.1.0.0/16", "203.0.113.7/32"]
    assert envoy["metadata"]["annotations"][f"{LB}-internal"] == "true"
    site.perform(baseline.INSTALL, **bare, V4_CFG_INGRESS_MODE="public").ok()
    assert f"{LB}-internal" not in api.get(ENVOY)["metadata"]["annotations"]
    site.perform(baseline.INSTALL, **NARROWER).ok()

    api.patch(ENVOY, {"spec": {"loadBalancerSourceRanges": ["0.0.0.0/0"]}})
    level, message = site.verdict("cluster.load_balancer", **NARROWER)
    assert (level, "lets in 0.0.0.0/0" in message) == ("fail", True)
    command = site.perform(baseline.INSTALL, **NARROWER).error().split("`")[1]
    Playbooks(site.folder, old.space.cluster).command("sh", "-c", command).ok()
    assert not site.perform(baseline.INSTALL, **NARROWER).ok().changed


def test_someone_elses_controller_that_is_too_open_is_red_until_that_is_waived(left_by):
    old = left_by("v9.11.0", "gcp")
    old.helm("projectcontour/contour", "contour", "0.2.1", {"envoy": {"kind": "deployment"}})
    message = old.site.perform(baseline.INSTALL).error()
    for text in ("lets in 0.0.0.0/0", "is not internal", "someone else installed it", "the output cluster_api_mode"):
        assert text in message
    assert old.classes() == {}
    assert "Waived" in said(old.site.perform(baseline.INSTALL, preflight_waive=["cluster.load_balancer"]).ok())


def test_viyas_load_balancers_move_only_when_asked_and_that_is_foretold(left_by, operator):
    old = left_by("v9.11.0", "aws").leave_baseline().leave_viya()
    site = old.site

    def internal():
        service = old.space.get("services", "sas-connect-spawner-loadbalancer")
        cas = json.loads(old.space.kubectl("get", "casdeployment/default", "-o=jsonpath={.spec.serviceTemplate}"))
        return [f"{LB}-internal" in found["metadata"]["annotations"] for found in (service, cas)]

    for _ in range(2):  # the second time, the Viya is one that we deployed
        assert "stays public" in said(site.perform(viya.INSTALL).ok())
    assert internal() == [False, False]
    moved = site.perform(viya.INSTALL, viya_load_balancer_mode="private").ok()
    assert ("Gets a new address" in moved.msg, internal()) == (True, [True, True])


def test_the_old_provisioners_stay_and_are_uninstalled_with_the_rest(left_by):
    old = left_by("8.2.0", "custom").leave_baseline()
    assert "nfs-client/nfs-subdir-external-provisioner-sas made it" in said(old.site.perform(baseline.INSTALL).ok())
    assert "csi-driver-nfs" not in old.space.kubectl("get", "secrets", "--all-namespaces", "-o=name")
    old.site.perform(baseline_removal.uninstall).ok()
    assert (old.classes(), old.space.kubectl("get", "secrets", "-A", "-l=owner=helm", "-o=name")) == ({}, "")


def run_advice(old, message):
    for command in message.split("`")[1::2]:
        Playbooks(old.site.folder, old.space.cluster).command("sh", "-c", command).ok()


@pytest.mark.parametrize("step", [baseline.INSTALL, baseline_removal.uninstall])
def test_a_class_of_a_release_that_was_made_anew_by_hand_stays(left_by, step):
    old = left_by("v9.11.0", "aws").leave_baseline()
    for name, provisioner in (("sas", "efs.csi.aws.com"), ("gp3-vol-mq", "ebs.csi.aws.com")):
        old.space.delete("storageclasses", name)
        old.make_class(name, provisioner, parameters={"by": "hand"})
        claim = o.claim(name)
        claim["spec"]["storageClassName"] = name
        old.space.create("persistentvolumeclaims", claim)
    before = old.classes()
    old.site.perform(step).ok()
    assert not old.site.perform(step).ok().changed
    assert [old.classes().get(name) for name in ("sas", "gp3-vol-mq")] == [before["sas"], before["gp3-vol-mq"]]


def test_a_class_that_only_an_ephemeral_volume_names_outlives_an_uninstall(left_by):
    old, job = left_by("v9.11.0", "gcp").leave_baseline(), o.job("nightly")
    claim = {**o.claim("any")["spec"], "storageClassName": "pd-ssd-pg"}
    volume = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}
    job["spec"]["template"]["spec"]["volumes"] = [volume]
    spec = {"schedule": "@daily", "suspend": True, "jobTemplate": {"spec": job["spec"]}}
    old.space.apply(o.obj("batch/v1", "CronJob", "nightly", spec=spec)).ok()
    assert "Kept for CronJob" in said(old.site.perform(baseline_removal.uninstall).ok())
    assert list(old.classes()) == ["pd-ssd-pg"]


def test_a_controller_that_is_no_longer_chosen_must_be_as_closed_too(left_by):
    old = left_by("v9.1.0", "aws").leave_baseline()
    old.site.variables |= {"V4_CFG_INGRESS_TYPE": "contour", **NARROWER}
    message = old.site.perform(baseline.INSTALL).error()
    assert "no longer the chosen controller" in message
    run_advice(old, message)
    old.site.perform(baseline.INSTALL).ok()


def test_a_move_of_the_ingress_is_foretold_and_one_that_cannot_be_made_is_told(left_by):
    old = left_by("v9.11.0", "aws").leave_baseline()
    site, api = old.site, old.space.api
    assert "address" not in site.verdict("changes.baseline")[1]
    api.patch(ENVOY, {"spec": {"loadBalancerSourceRanges": ["10.2.0.0/16"]}})
    site.variables["V4_CFG_INGRESS_MODE"] = "public"
    foretold = site.verdict("changes.baseline")[1]
    assert ("Gets a new address" in foretold, "Lets in other addresses" in foretold) == (True, True)
    assert "stays internal" not in said(site.perform(baseline.INSTALL).ok())

    api.patch(ENVOY, {"metadata": {"annotations": {f"{LB}-scheme": "internal"}}})
    [warned] = [text for text in site.perform(baseline.INSTALL).ok().warnings if "stays internal" in text]
    run_advice(old, warned)
    assert site.verdict("cluster.load_balancer")[0] == "pass"


def test_viyas_load_balancers_that_were_opened_by_hand_are_red(left_by, operator):
    old = left_by("v9.11.0", "aws").leave_baseline().leave_viya()
    site, spawner = old.site, "service/sas-connect-spawner-loadbalancer"
    site.variables["viya_load_balancer_mode"] = "private"
    site.perform(viya.INSTALL).ok()
    wide = {"spec": {"loadBalancerSourceRanges": ["0.0.0.0/0"]}}
    old.space.kubectl("annotate", spawner, f"{LB}-internal-")
    for name, patch in ((spawner, wide), ("casdeployment/default", {"spec": {"serviceTemplate": wide}})):
        old.space.kubectl("patch", name, "--type=merge", "--patch", json.dumps(patch))
    assert site.verdict("cluster.viya_load_balancers")[0] == "fail"
    message = site.perform(viya.INSTALL).error()
    assert (message.count("lets in 0.0.0.0/0"), message.count("is not internal")) == (2, 1)
    run_advice(old, message)
    assert not site.perform(viya.INSTALL).ok().changed
    site.variables["V4_CFG_CONNECT_ENABLE_LOADBALANCER"] = False  # the stand-in operator never deletes
    site.perform(viya.INSTALL, preflight_waive=["cluster.viya_load_balancers"]).ok()
    assert "sas-connect-spawner-loadbalancer" in old.space.names("services")
    site.perform(viya.INSTALL).ok()
    assert "sas-connect-spawner-loadbalancer" not in old.space.names("services")


def test_volumes_that_were_enlarged_by_hand_keep_their_size(left_by, operator):
    old = left_by("v9.11.0", "aws").leave_baseline().leave_viya()
    site, at = old.site, "/spec/instances/0/dataVolumeClaimSpec"
    edits = {f"{at}/resources/requests/storage": "500Gi", f"{at}/storageClassName": "fast"}
    patch = json.dumps([{"op": "add", "path": path, "value": value} for path, value in edits.items()])
    old.space.kubectl("patch", "postgrescluster/sas-crunchy-platform-postgres", "--type=json", "--patch", patch)
    consul = old.space.get("statefulsets", "sas-consul-server")
    consul["spec"]["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"] = "77Gi"
    old.space.kubectl("delete", "statefulset/sas-consul-server")
    consul["metadata"] = {key: consul["metadata"][key] for key in ("name", "labels")}
    old.space.create("statefulsets", consul)
    running = old.running()
    assert "StatefulSet sas-consul-server stays at 77Gi" in site.perform(viya.INSTALL).ok().msg
    assert (old.running(), site.perform(viya.INSTALL).ok().changed) == (running, False)

    def sized(size):
        return {"V4_CFG_POSTGRES_SERVERS": {"default": {"internal": True, "postgres_pvc_storage_size": size}}}

    assert site.verdict("cluster.claims", **sized("1Ti"))[0] == "pass"
    level, message = site.verdict("cluster.claims", **sized("200Gi"))
    assert (level, "postgres_pvc_storage_size" in message, "cannot shrink" in message) == ("fail", True, True)
    larger = transformer("/spec/volumeClaimTemplates/0/spec/resources/requests/storage", "99Gi")
    site.write("site-config/mine/t.yaml", {**larger, "target": {"name": "sas-consul-server"}})
    message = site.perform(viya.INSTALL).error()
    assert ("asks for 99Gi" in message, old.running()) == (True, running)
    run_advice(old, message)
    site.perform(viya.INSTALL).ok()


def test_the_operator_keeps_its_scope_and_a_second_one_is_told(left_by, operator):
    site = left_by("v9.11.0", "custom").leave_baseline().leave_viya().site
    del site.variables["V4_DEPLOYMENT_OPERATOR_SCOPE"]
    assert "V4_DEPLOYMENT_OPERATOR_SCOPE is namespace" in site.perform(viya.INSTALL).ok().msg
    assert "sasoperator" not in site.space.names("namespaces")
    assert "the two would compete" in site.verdict("changes.viya", V4_DEPLOYMENT_OPERATOR_SCOPE="cluster")[1]
    level, message = site.verdict("versions.installed", viya_method="apply")
    assert (level, "has a SASDeployment" in message) == ("fail", True)
