"""What a run says that it will do to a running Viya, against what it then does."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL
from support import objects as o
from support.viya_builds import transformer
from support.viya_site import EXTERNAL

NOTHING = "Nothing in the running Viya restarts"


@pytest.fixture(params=["operator", "orchestration", "apply"])
def running(request, viya, operator):
    viya.variables |= {"viya_method": request.param, "V4_CFG_CR_USER": "me", "V4_CFG_CR_PASSWORD": "canary-1"}
    if request.param == "orchestration":
        viya.deploy_with_docker()
        del viya.variables["V4_CFG_CR_USER"], viya.variables["V4_CFG_CR_PASSWORD"]
    return viya


def templates(site):
    listed = json.loads(site.space.kubectl("get", "deployments,statefulsets", "--all-namespaces", "-o=json"))["items"]
    return {f"{obj['kind']} {obj['metadata']['name']}": obj["spec"]["template"] for obj in listed}


def told_alike(site):
    """By the preflight, by --check and by the run. Returns that, and what did restart."""
    before = templates(site)
    told = [f["message"] for f in site.examine().as_data()["findings"] if f["id"] == "changes.viya"]
    checked = site.perform(INSTALL, check=True).ok()
    assert templates(site) == before
    for result in (checked, site.perform(INSTALL).ok()):
        assert ([line for line in told if line not in result.msg], "canary" in result.all_text) == ([], False)
    return " ".join(told), {name for name, template in templates(site).items() if template != before.get(name)}


def test_each_restart_is_foretold_with_its_reason_and_nothing_else_is(running):
    extra = o.deployment("mine")
    extra["metadata"]["labels"] = {"sas.com/admin": "namespace"}
    mine = Path(running.write("site-config/mine/app.yaml", extra))
    own = Path(running.write("site-config/mine/own.yaml", o.config_map("own", {"labels": extra["metadata"]["labels"]})))
    running.perform(INSTALL).ok()
    running.space.kubectl("rollout", "restart", "deployment/sas-readiness")
    running.space.kubectl("set", "env", "deployment/sas-logon", "BY_HAND=1")
    assert NOTHING in running.verdict("changes.viya")[1]

    running.variables |= {"V4_CFG_INGRESS_FQDN": "viya.example.com", "V4_CFG_CAS_WORKER_COUNT": 3}
    told, restarted = told_alike(running)
    assert restarted == {"Deployment sas-logon"}
    assert "Restarts, since the ConfigMap sas-shared-config changes in SAS_SERVICES_URL: Deployment sas-logon." in told
    assert ("workers changes: CASDeployment default" in told, "sas-readiness" in told) == (True, False)

    mine.unlink()
    assert "Is deleted, since it is no longer in the build: Deployment mine." in running.verdict("changes.viya")[1]
    own.rename(own.with_suffix(".off"))
    assert ("ConfigMap own" in running.verdict("changes.viya")[1]) is (running.variables["viya_method"] != "apply")
    running.write("site-config/mine/t.yaml", transformer("/spec/selector/matchLabels/app", "other"))
    assert "Must be replaced, since the server refuses" in running.verdict("changes.viya")[1]
    shutil.rmtree(mine.parent)
    running.order(build="20260202.1")
    running.variables["V4_CFG_INGRESS_FQDN"] = "localhost"
    assert (
        "since Viya goes to lts 2026.03, build 20260202.1: Deployment sas-logon" in running.verdict("changes.viya")[1]
    )


def test_a_new_login_restarts_the_operator_too_and_an_annotation_nothing(viya, operator):
    viya.variables |= {"V4_CFG_CR_USER": "me", "V4_CFG_CR_PASSWORD": "canary-1"}
    viya.perform(INSTALL).ok()
    viya.variables["viya_deployment_annotations"] = {"example.com/flag": False}
    told, restarted = told_alike(viya)
    assert (NOTHING in told, restarted) == (True, set())
    assert viya.space.get("sasdeployments", "sas-viya")["metadata"]["annotations"]["example.com/flag"] == "false"
    viya.variables["V4_CFG_CR_PASSWORD"] = "canary-2"
    told, restarted = told_alike(viya)
    assert restarted == {"Deployment sas-logon", "Deployment sas-deployment-operator"}
    assert [name for name in restarted if name not in told] == []


def test_a_viya_that_was_deployed_by_hand_keeps_its_claims_and_spellings(viya):
    """It has no record of its storage, and no SASDeployment or folder with the files that it was built from."""
    viya.variables |= {"viya_method": "apply", "V4_CFG_CR_USER": "me", "V4_CFG_CR_PASSWORD": "p"}
    size = "/spec/volumeClaimTemplates/0/spec/resources/requests/storage"
    viya.write("site-config/mine/t.yaml", {**transformer(size, "2Gi"), "target": {"name": "sas-rabbitmq-server"}})
    login = {"auths": {"https://cr.sas.com": {"auth": "bWU6cA==", "password": "p", "username": "me"}}}
    viya.write("site-config/cr_access.json", json.dumps(login, indent=4))
    theirs = {"V4_CFG_STORAGECLASS": "theirs", "V4_CFG_CRUNCHY_STORAGECLASS": "fast"}
    viya.perform(INSTALL, **theirs, DEPLOY=False).ok()
    built = list(yaml.safe_load_all((viya.deploy_dir / "site.yaml").read_text()))
    viya.space.apply(*(obj for obj in built if obj["kind"] != "Job"), wait=False, field_manager="kubectl").ok()
    shutil.rmtree(viya.deploy_dir)
    viya.space.create("storageclasses", o.storage_class("sas"))
    told, restarted = told_alike(viya)
    assert (NOTHING in told, restarted) == (True, set())
    assert "storageClassName: fast" in viya.space.kubectl("get", "postgresclusters", "-o=yaml")
    assert not viya.perform(INSTALL).ok().changed


def test_what_holds_data_is_not_foretold_as_deleted_where_it_stays(viya):
    viya.variables["viya_method"] = "apply"
    viya.perform(INSTALL).ok()
    told = viya.verdict("changes.viya", V4_CFG_POSTGRES_SERVERS={"default": EXTERNAL})[1]
    assert "Stays, and you may delete it, since it is no longer in the build: PostgresCluster" in told


def test_without_the_right_to_try_it_is_told_as_unknown(viya):
    viya.variables["viya_method"] = "apply"
    viya.perform(INSTALL).ok()
    viya.space.kubectl("create", "clusterrole", "reader", "--verb=get,list", "--resource=*.*")
    viya.space.kubectl("create", "clusterrolebinding", "reader", "--clusterrole=reader", "--user=user")
    reader = json.dumps(viya.space.cluster.config({"token": viya.space.cluster.user_token}))
    level, message = viya.verdict("changes.viya", KUBECONFIG=reader, V4_CFG_INGRESS_FQDN="viya.example.com")
    assert (level, "cannot update" in message) == ("unknown", True)
