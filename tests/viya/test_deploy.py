"""The three methods on a real API server, against stand-ins for all that is SAS's."""

import json
from pathlib import Path

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya import cloud_sql
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.removal import uninstall
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.verification import verify
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL
from lab import DEFAULT_VERSION
from lab.api import until
from support import objects as o
from support.sas_operator import CRD, sas_deployment
from support.sas_reconciler import as_reconciled
from support.viya_order import REGISTRY_PASSWORD, licence
from support.viya_site import EXTERNAL, ViyaSite

WAIVED = {"preflight_waive": ["versions"]}
OPERATOR = "/apis/apps/v1/namespaces/sasoperator/deployments/sas-deployment-operator"


def touches_nothing(site, **overrides):
    return not site.perform(INSTALL, **overrides).ok().changed and site.space.writes == []


def test_operator_install_again_update_and_shared_uninstall(viya, operator):
    space = viya.space
    assert (viya.perform(INSTALL, check=True).ok().changed, space.writes) == (True, [])
    first = viya.perform(INSTALL).ok()
    assert ("is ready at https://localhost" in first.msg, licence().strip() in first.all_text) == (True, False)
    assert (touches_nothing(viya), operator.runs) == (True, 1)
    viya.variables["V4_CFG_CAS_WORKER_COUNT"] = 3
    assert (viya.perform(INSTALL, check=True).ok().changed, operator.runs) == (True, 1)
    viya.perform(INSTALL).ok()
    assert space.kubectl("get", "casdeployment/default", "-o=jsonpath={.spec.workers}") == "3"
    assert (touches_nothing(viya), operator.runs) == (True, 2)
    assert not viya.perform(verify).ok().changed

    newer = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox:2"}]}}}}
    space.api.patch(OPERATOR, newer)
    assert "newer and stays" in viya.perform(INSTALL, NAMESPACE="second").ok().msg
    assert space.api.call("GET", OPERATOR)["spec"]["template"]["spec"]["containers"][0]["image"] == "busybox:2"
    bare = ViyaSite(viya.folder, viya.env, space)
    bare.variables = {"NAMESPACE": "second"}
    assert f"operator stays, for the Viya in {space.name}" in bare.perform(uninstall).ok().msg
    assert touches_nothing(viya, V4_CFG_CAS_WORKER_COUNT=3)
    assert f"namespace {space.name} (check mode): 1 object" in viya.perform(uninstall, check=True).ok().msg
    assert [viya.perform(uninstall).ok().changed for _ in range(2)] == [True, False]
    assert {space.name, "second", "sasoperator"} & set(space.names("namespaces")) == set()
    assert "sasoperator" not in space.kubectl("get", "clusterrolebindings", "-o=name")
    assert "sas-deployment-operator" not in space.kubectl("get", "clusterroles", "-o=name")


def test_failed_state_is_red_names_the_skew_and_is_tried_again(viya, operator):
    viya.order(version="2023.03")
    for runs in (1, 2):
        message = viya.perform(INSTALL).error()
        assert ("supported skew window" in message, "supports Kubernetes 1.23 to 1.25" in message) == (True, True), (
            message
        )
        assert operator.runs == runs
    assert "supports Kubernetes 1.23 to 1.25" in viya.perform(verify).error()
    viya.perform(INSTALL, V4_CFG_REPOSITORY_WAREHOUSE="https://wrong.example.com").error()
    viya.perform(INSTALL).error()
    assert ("repositoryWarehouse" in viya.space.get("sasdeployments", "sas-viya")["spec"], operator.runs) == (False, 4)


def test_apply_prunes_but_keeps_claims_and_newer_crds_and_refuses_another_version(viya):
    space = viya.space
    viya.variables["viya_method"] = "apply"
    mine = (
        Path(viya.write("site-config/mine/a.yaml", o.config_map("mine"))),
        Path(viya.write("site-config/mine/b.yaml", o.claim("kept"))),
    )
    viya.perform(INSTALL).ok()
    assert ("mine" in space.names("configmaps"), "sas-repair-job" in space.names("jobs")) == (True, False)
    assert touches_nothing(viya)
    space.kubectl(
        "annotate", "--overwrite", "crd/casdeployments.viya.sas.com", "sas.com/SAS_BASE_CADENCE_VERSION=2026.09"
    )
    for path in mine:
        path.unlink()
    viya.variables["preflight_waive"] = ["changes"]
    assert "keeps its newer casdeployments" in viya.perform(INSTALL).ok().msg
    assert ("mine" in space.names("configmaps"), "kept" in space.names("persistentvolumeclaims")) == (False, True)
    space.kubectl("scale", "deployments", "--all", "--replicas=0")
    assert "is stopped" in viya.perform(verify).error()
    assert "cannot go back" in viya.order(build="20251111.1").perform(INSTALL).error()
    assert "cannot change it to lts 2025.09" in viya.order(version="2025.09").perform(INSTALL, **WAIVED).error()


def test_orchestration_runs_once_and_keeps_the_login_off_the_command_line(viya):
    calls = viya.deploy_with_docker()
    assert "skew window" in viya.order(version="2023.03").perform(INSTALL).error()
    viya.order()
    assert [viya.perform(INSTALL).ok().changed for _ in range(2)] == [True, False]
    assert [json.loads(line)[0] for line in calls.read_text().splitlines()] == ["pull", "run", "rm", "pull", "run"]
    assert REGISTRY_PASSWORD not in calls.read_text()


def test_a_namespace_without_viya_is_neither_verified_nor_deleted(site):
    assert "There is no Viya" in site.perform(verify).error()
    assert ("holds no Viya" in site.perform(uninstall).ok().warnings[0], site.space.writes) == (True, [])


def test_the_failing_readiness_check_is_named(real, tmp_path, programs):
    site = ViyaSite(tmp_path, programs, real)
    site.variables |= {"viya_method": "apply", "viya_wait_timeout": 90}
    site.perform(INSTALL).ok()
    real.create("configmaps", o.config_map("stand-in-state", failing="no route to the database"))
    real.kubectl("delete", "pods", "-l", "app.kubernetes.io/name=sas-readiness")
    message = site.perform(verify, viya_wait_timeout=12).error()
    assert 'sas-readiness says: The check "sas-database-ready" failed - no route to the database' in message


def test_cloud_sql_binding_is_added_once(offline):
    policy = offline.write("policy", "")
    offline.program(
        "gcloud",
        f"#!/bin/sh\nfor last; do :; done\ncase $3 in get*) cat {policy};; "
        f'*) echo "${{last#--member=}}" >> {policy};; esac\n',
    )
    server = {**EXTERNAL, "service_account": "sql@example.com", "connection_name": "p:r:i"}
    offline.variables |= {"PROVIDER": "gcp", "PROVIDER_ACCOUNT": "p", "V4_CFG_POSTGRES_SERVERS": {"default": server}}
    changes = [offline.perform(cloud_sql.bind_accounts, check).ok().changed for check in (True, False, False)]
    assert changes == [True, True, False]
    assert Path(policy).read_text() == "serviceAccount:p.svc.id.goog[viya/sql-proxy-default]\n"


def test_takes_over_what_viya4_deployment_installed(viya, operator):
    space = viya.space
    space.apply(CRD).ok()
    theirs = as_reconciled({**sas_deployment("2026.03"), "metadata": {"name": "their-name"}})
    space.create("sasdeployments", theirs, "OpenAPI-Generator")
    space.create("configmaps", o.config_map("dac-crunchy-storage-info", **{"default-postgres-storage-class": "theirs"}))
    viya.write("site-config/vdm/generators/sas-license.yaml", "theirs")
    assert "PostgreSQL keeps theirs" in " ".join(viya.perform(INSTALL).ok().warnings)
    assert (space.names("sasdeployments"), viya.deploy_dir.stat().st_mode & 0o777) == (["their-name"], 0o700)
    viya.space.api.call("POST", "/api/v1/namespaces/sasoperator/persistentvolumeclaims", o.claim("someones"))
    assert '"storageClassName":"theirs"' in space.kubectl(
        "get", "postgresclusters", "-o=jsonpath={.items[0].spec.instances}"
    )
    assert touches_nothing(viya)
    viya.perform(uninstall).ok()
    assert (space.api.get(OPERATOR), "sasoperator" in space.names("namespaces")) == (None, True)


def test_own_operator_updates_to_a_later_release_with_the_opt_in_that_it_needs(viya, operator):
    opt_in = {"kubernetes": f"{DEFAULT_VERSION}.0", "annotation": "example.com/opt-in", "value": "yes"}
    row = {"cadence": "lts", "version": "2026.03", "min": "1.25", "max": DEFAULT_VERSION, "opt_in": opt_in}
    viya.variables |= {"V4_DEPLOYMENT_OPERATOR_SCOPE": "namespace", "viya_cadences": [row]}
    viya.variables["viya_backup_before_update"] = False
    assert "Viya lts 2025.09 is ready" in viya.order(version="2025.09").perform(INSTALL).ok().msg
    assert "sas-deployment-operator" in viya.space.names("deployments")
    assert "sasoperator" not in viya.space.names("namespaces")
    assert "Viya lts 2026.03 is ready" in viya.order().perform(INSTALL).ok().msg
    assert viya.space.get("sasdeployments", "sas-viya")["metadata"]["annotations"]["example.com/opt-in"] == "yes"
    assert (touches_nothing(viya), operator.runs) == (True, 2)
    assert "would be a downgrade" in viya.order(version="2025.09").perform(INSTALL).error()
    assert viya.space.writes == []


def test_verify_awaits_cas_and_the_front_door(viya):
    space = viya.space
    viya.variables |= {"viya_method": "apply", "viya_give_up_after": 3}
    viya.perform(INSTALL, viya_give_up_after=None).ok()

    def cas_pods():
        return {pod["metadata"]["uid"] for pod in space.list("pods") if "sas-cas-server" in pod["metadata"]["name"]}

    def change_cas(spec, restart=True):
        space.kubectl("patch", "casdeployment/default", "--type=merge", "--patch", json.dumps({"spec": spec}))
        if restart:
            # kubectl waits by name, and the operator gives the new Pods the old names.
            old = cas_pods()
            space.kubectl("delete", "pods", "-l", "casoperator.sas.com/server=default", "--wait=false")
            until(lambda: not old & cas_pods())

    change_cas({"workers": 2}, restart=False)
    [warning] = viya.perform(verify).ok().warnings
    assert "CAS still runs an old configuration (1 Pods for 3)" in warning
    change_cas({"controllerTemplate": {"spec": {"nodeSelector": {"none": "here"}}}})
    message = viya.perform(verify).error()
    assert ("cannot be scheduled" in message, "3 s (viya_give_up_after)" in message) == (True, True)
    change_cas({"shutdown": True})
    assert ["it is shut down" in warning for warning in viya.perform(verify).ok().warnings] == [True]

    invalid = {"type": "Valid", "status": "False", "errors": [{"message": "the TLS Secret is not there"}]}
    door = o.obj("projectcontour.io/v1", "HTTPProxy", "sas-httpproxy-root", status={"conditions": [invalid]})
    space.apply(o.crd("projectcontour.io", "HTTPProxy"), door, wait=False).ok()
    assert "the TLS Secret is not there" in viya.perform(verify).error()


@pytest.mark.parametrize("method", ["operator", "apply"])
def test_rehearsal_stops_a_viya_whose_pods_would_be_refused(viya, method):
    space, label = viya.space, "pod-security.kubernetes.io/enforce"
    viya.variables |= {"viya_method": method, "viya_rehearse": True}
    space.patch("namespaces", space.name, {"metadata": {"labels": {label: "restricted"}}})
    refused = viya.perform(INSTALL)
    assert ("The rehearsal has failed" in refused.error(), "Pod Security" in refused.msg) == (True, True)
    assert space.names("configmaps") + space.names("secrets") + space.names("deployments") == []
    space.patch("namespaces", space.name, {"metadata": {"labels": {label: None}}})
    assert "nothing that stops the deployment" in viya.perform(INSTALL, check=True).ok().msg
