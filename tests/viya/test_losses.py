"""What a run must not take from a Viya, under each method. On the stand-ins."""

import json
import shutil

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL, STEPS
from support import objects as o
from support.viya_site import EXTERNAL

CLAIM, NOTE = "site-config/storage/claim.yaml", "site-config/notes/note.yaml"


def is_refused(viya, check, steps=INSTALL, **overrides):
    """In check mode too, with nothing written. Returns the message."""
    for is_dry in (True, False):
        message = viya.perform(steps, check=is_dry, **overrides).error()
        assert (f"add {check} to preflight_waive" in message, viya.space.writes) == (True, []), message
    return message


@pytest.mark.parametrize("method", ["operator", "apply", "orchestration"])
def test_build_that_drops_data_or_all_of_site_config_is_refused(viya, operator, method):
    space = viya.space
    if method == "orchestration":
        viya.deploy_with_docker()
    viya.variables["viya_method"] = method
    viya.write(CLAIM, o.claim("projects"))
    viya.write(NOTE, o.config_map("note"))
    viya.perform(INSTALL).ok()

    external = {"V4_CFG_POSTGRES_SERVERS": {"default": EXTERNAL}, "V4_CFG_TLS_MODE": "disabled"}
    assert "PostgresCluster sas-crunchy-platform-postgres" in is_refused(viya, "changes.data", **external)
    elsewhere = {"BASE_DIR": str(viya.folder / "runner")}
    assert NOTE in is_refused(viya, "changes.site_config", **elsewhere)
    assert viya.verdict("changes.site_config", **elsewhere)[0] == "fail"
    if method == "operator":
        assert viya.perform(STEPS["fetch_site_config"], **elsewhere).ok().files == [NOTE, CLAIM]
        viya.perform(INSTALL, **elsewhere).ok()
        assert space.writes == []

    (viya.deploy_dir / CLAIM).unlink()
    assert "PersistentVolumeClaim projects" in is_refused(viya, "changes.data")
    assert viya.verdict("changes.data")[0] == "fail"
    viya.perform(INSTALL, preflight_waive=["changes.data"]).ok()
    shutil.rmtree(viya.deploy_dir / "site-config/notes")
    space.kubectl("label", "persistentvolumeclaim", "projects", "sas.com/deployment-", "sas.com/admin-")
    viya.perform(INSTALL, check=True).ok()  # the last file is removed on purpose


def test_a_site_config_that_is_gone_is_refused_though_it_had_only_one_file(viya):
    viya.variables["viya_method"] = "apply"
    viya.write(NOTE, o.config_map("note"))
    viya.perform(INSTALL).ok()
    shutil.rmtree(viya.deploy_dir / "site-config")
    assert NOTE in is_refused(viya, "changes.site_config")


def state(viya, name, lineage, **outputs):
    values = {key: {"value": value} for key, value in {"cluster_name": "lab", **outputs}.items()}
    (viya.folder / name).write_text(json.dumps({"lineage": lineage, "outputs": values}))
    return str(viya.folder / name)


def test_uninstall_of_another_site_or_of_others_claims_is_refused_and_a_stopped_viya_is_not_written(viya, operator):
    space, remove = viya.space, STEPS["remove"]
    own = state(viya, "own", "first")
    viya.perform(INSTALL, TFSTATE=own).ok()
    assert "CLUSTER_NAME lab" in is_refused(viya, "uninstall.cluster", remove, CLUSTER_NAME="test")
    assert "another Terraform state" in is_refused(viya, "uninstall.cluster", remove, TFSTATE=state(viya, "b", "other"))
    foreign = json.dumps(space.cluster.config(server="https://127.0.0.1:9"))
    assert ":9" in is_refused(viya, "uninstall.cluster", remove, TFSTATE=state(viya, "c", "", kube_config=foreign))

    space.kubectl("scale", "deployment/sas-readiness", "--replicas=0")
    assert "is stopped" in viya.perform(INSTALL, V4_CFG_CAS_WORKER_COUNT=3).error()
    assert (space.writes, operator.runs, viya.verdict("cluster.stopped")[0]) == ([], 1, "fail")

    space.create("persistentvolumeclaims", o.claim("theirs"))
    assert "not Viya's: theirs." in is_refused(viya, "uninstall.claims", remove, TFSTATE=own)
    plan = viya.perform(remove, check=True, TFSTATE=own, preflight_waive=["uninstall.claims"]).ok().msg
    assert [name for name in ("cluster lab", *space.names("persistentvolumeclaims")) if name not in plan] == []
