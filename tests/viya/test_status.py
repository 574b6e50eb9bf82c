"""The status of the stand-in Viya, against what has been done to the cluster."""

import datetime
import json

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL, STEPS
from support import objects as o
from support.provisioner import NEVER
from support.sas_chores import BACKUP, STATUS
from support.viya_order import licence

status, verify = STEPS["status"], STEPS["verify"]


def levels(result):
    found = {}
    for finding in result.findings:
        found.setdefault(finding["id"], set()).add(finding["level"])
    return found


def in_days(days):
    return (datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days)).isoformat()


def test_a_year_of_one_site(viya, operator, chores, tmp_path):
    viya.order(version="2025.09").perform(INSTALL).ok()
    space, folder = viya.space, tmp_path / "reports"
    viya.variables = {
        "NAMESPACE": space.name,
        "CLUSTER_NAME": "lab",
        "status_report_dir": str(folder),
        "viya_wait_timeout": 45,
    }
    first = viya.perform(status).ok()
    assert (first.changed, first.passed, space.writes, first.readiness["state"]) == (False, True, [], "ready")
    assert (first.release["version"], first.release["end_of_support"]) == ("2025.09", "2027-11-30")
    assert (first.kubernetes["max"], first.kubernetes["fits"], first.expiry["licence"]) == ("1.33", False, in_days(365))
    assert (first.backups["last_good"], first.backups["suspended"], first.cas[0]["ready"]) == (None, True, 1)
    assert [claim["name"] for claim in first.claims] == space.names("persistentvolumeclaims")
    assert not viya.perform(status, status_fail_on=["backups"]).passed
    assert "Did you mean backups?" in viya.perform(status, status_fail_on=["backup"]).error()

    space.patch("cronjobs", BACKUP, {"spec": {"suspend": False}})
    good = viya.perform(STEPS["backup"]).ok().backup_id
    assert viya.perform(status, status_fail_on=["backups", "readiness", "expiry"]).passed
    assert not viya.perform(status, status_fail_on=["expiry"], status_notice_days=400).passed
    chores.backup_labels = {STATUS: "Failed"}
    viya.perform(STEPS["backup"]).error()
    space.patch("sasdeployments", "sas-viya", {"status": {"supportEnd": "2027-12-15"}})
    space.patch("deployments", "sas-logon", {"spec": {"template": {"spec": {"nodeSelector": {"pool": "gone"}}}}})
    space.kubectl("wait", "--for=condition=PodScheduled=false", "pod", "--field-selector=status.phase=Pending")
    space.patch("cronjobs", BACKUP, {"spec": {"schedule": "0 1 * * 0"}})
    broken = viya.perform(status, status_fail_on=["all"]).ok()
    assert (broken.passed, broken.backups["last_good"]["id"], levels(broken)["backups"]) == (
        False,
        good,
        {"pass", "warn"},
    )
    assert (broken.readiness["causes"][0]["reason"], broken.release["end_of_support"]) == (
        "unschedulable",
        "2027-12-15",
    )
    stored = json.loads((folder / f"status-lab-{space.name}.json").read_text())
    assert stored == {key: broken[key] for key in stored}
    assert licence().strip() not in broken.all_text

    (folder / "status-other.json").write_text("{")
    assert "There is no Viya" in viya.perform(status, NAMESPACE="gone", CLUSTER_NAME="a&b").error()
    overview = (folder / "status.html").read_text()
    assert [
        text for text in ("not ready", "a&amp;b-gone", "status-other.json is no status") if text not in overview
    ] == []


def test_with_few_rights_it_says_what_it_could_not_read(viya):
    viya.perform(INSTALL, viya_method="apply").ok()
    space = viya.space
    rules = ("--verb=get,list,watch", "--resource=configmaps,pods,cronjobs,jobs")
    space.kubectl("create", "role", "reader", *rules)
    space.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=user")
    reader = json.dumps(space.cluster.config({"token": space.cluster.user_token}))
    result = viya.perform(status, KUBECONFIG=reader, status_fail_on=["readiness"]).ok()
    unread = [topic for topic, found in levels(result).items() if found == {"unknown"}]
    assert (unread, result.passed) == (["readiness", "expiry", "cas", "claims", "capacity"], False)
    assert [step["text"] for step in result.upgrade["steps"]] == []
    assert result.release["version"] == "2026.03"


@pytest.mark.parametrize("has_reader", [True, False])
def test_after_licences_a_b_and_a_again_the_one_in_use_counts(viya, operator, has_reader):
    if has_reader:
        reader = o.deployment("reader", envFrom=[{"secretRef": {"name": "sas-license"}}])
        viya.write("site-config/mine/reader.yaml", reader)
    for days in (300, 10, 300):
        viya.perform(INSTALL, V4_CFG_LICENSE=viya.write("../licence.jwt", licence(days))).ok()
    assert len([name for name in viya.space.names("secrets") if name.startswith("sas-license")]) == 2
    if has_reader:
        viya.space.patch("secrets", "sas-viya", {"stringData": {"license": "another"}})
    assert (viya.perform(verify).ok().warnings, viya.perform(status).expiry["licence"]) == ([], in_days(300))


def test_a_pending_claim_that_no_pod_mounts_is_not_ready(viya):
    viya.perform(INSTALL, viya_method="apply").ok()
    claim = o.claim("sas-backup-data")
    claim["metadata"]["labels"] = {"sas.com/deployment": "sas-viya", NEVER: "true"}
    viya.space.create("persistentvolumeclaims", claim)
    assert "sas-backup-data" in viya.perform(verify, viya_wait_timeout=2).error()
    assert viya.perform(status).readiness["state"] == "not ready"
