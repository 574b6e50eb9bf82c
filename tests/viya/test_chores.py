"""Stop, start, backup and expiry on a real API server. All that is SAS's is a stand-in."""

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.backup import back_up
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.stop_start import start, stop
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.verification import verify
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL
from lab import pki
from lab.api import until
from support import objects as o
from support.sas_chores import BACKUP, ID, START, STATUS, STOP, Chores
from support.viya_order import licence


@pytest.fixture
def running(viya):
    viya.perform(INSTALL, viya_method="apply").ok()
    viya.variables = {"NAMESPACE": viya.space.name, "viya_wait_timeout": 45}  # no vars file is needed
    return viya


def test_stop_and_start_are_judged_by_what_runs(running, chores):
    space = running.space

    def pods():
        return [pod["metadata"]["name"] for pod in space.list("pods") if pod["status"]["phase"] != "Succeeded"]

    assert (running.perform(start).ok().changed, space.writes) == (False, [])
    assert (running.perform(stop, check=True).ok().changed, space.writes) == (True, [])
    assert (running.perform(stop).ok().changed, pods()) == (True, [])
    assert (running.perform(stop).ok().changed, space.writes) == (False, [])
    assert "convoy.k8s.start" in running.perform(back_up).error()
    assert (running.perform(start, check=True).ok().changed, space.writes) == (True, [])
    assert (running.perform(start).ok().changed, len(pods())) == (True, 3)
    assert chores.done == [STOP, START]

    chores.overlooked = ("sas-logon",)
    assert "has ended, but Viya still runs: Deployment sas-logon." in running.perform(stop).error()
    chores.overlooked = ()
    [logon] = pods()
    space.patch("pods", logon, {"metadata": {"finalizers": ["example.com/hold"]}})
    assert "held by the finalizer example.com/hold" in running.perform(stop, viya_give_up_after=8).error()


def test_job_under_way_is_awaited_and_one_that_fails_is_told(running):
    space = running.space
    space.kubectl("create", "job", "tonight", f"--from=cronjob/{STOP}")
    assert "tonight is under way" in running.perform(stop, check=True).ok().warnings[0]
    assert "tonight wait at the scheduling gate" in running.perform(start, viya_wait_timeout=2).error()
    with Chores(space.api) as chores:
        running.perform(start).ok()
        assert chores.done == [STOP, START]
        failing = (
            '{"spec": {"jobTemplate": {"spec": {"template": {"metadata": {"annotations": {"lab/exit-code": "3"}}}}}}}'
        )
        space.kubectl("patch", f"cronjob/{STOP}", "--type=merge", "--patch", failing)
        failed = running.perform(stop)
    assert ("code 3" in failed.error(), failed.changed) == (True, True)
    space.kubectl("delete", f"cronjob/{START}")
    assert f"no CronJob {START}" in running.perform(start).error()


def test_backup_is_judged_by_its_label(running, chores):
    space = running.space
    assert (running.perform(back_up, check=True).ok().backup_id, space.writes) == (None, [])
    good = running.perform(back_up).ok()
    assert (good.changed, good.backup_id) == (True, space.get("jobs", good.job)["metadata"]["labels"][ID])
    chores.backup_labels = {STATUS: "Failed"}
    assert "is Failed, by SAS's label" in running.perform(back_up).error()
    for key in ("sas.com/sas-backup-persistence-status", "sas.com/backup-persistence-status"):
        chores.backup_labels = {STATUS: "Completed", key: "Failed"}
        assert f"{key}=Failed" in running.perform(back_up).error()
    incremental = o.job("incremental", delay=3000)
    incremental["metadata"]["labels"] = {"sas.com/backup-job-type": "scheduled-backup-incremental"}
    space.create("jobs", incremental)
    assert ("incremental is still under way" in running.perform(back_up).error(), space.writes) == (True, [])
    space.delete("jobs", "incremental")
    chores.backup_labels = {}
    assert "ended without the label" in running.perform(back_up).error()

    def complete_after_the_job():
        def ended():
            jobs = space.list("jobs")
            return [
                j for j in jobs if j["metadata"]["labels"].get(STATUS) == "Running" and j["status"].get("succeeded")
            ]

        space.patch("jobs", until(ended)[0]["metadata"]["name"], {"metadata": {"labels": {STATUS: "Completed"}}})

    chores.backup_labels = {STATUS: "Running"}
    space.meanwhile(complete_after_the_job)
    running.perform(back_up).ok()


def test_update_begins_with_a_backup_or_not_at_all(viya, operator, chores):
    viya.order(version="2025.09").perform(INSTALL).ok()
    viya.order()
    chores.backup_labels = {STATUS: "Failed"}
    assert ("is Failed" in viya.perform(INSTALL).error(), operator.runs) == (True, 1)
    chores.backup_labels = {STATUS: "Completed"}
    said = viya.perform(INSTALL).ok().msg
    assert [line for line in viya.told if line.startswith("The backup 2")]  # at once, as the update may yet fail
    assert "2025.10, 2025.11, 2025.12, 2026.01, 2026.02, 2026.03: https://documentation.sas.com" in said
    assert (viya.perform(INSTALL).ok().changed, chores.done, operator.runs) == (False, [BACKUP] * 2, 2)


def test_verify_warns_of_what_ends_within_30_days_and_fails_for_what_has_ended(running):
    space = running.space
    for name, days in (("sas-ingress-certificate", 20), ("sas-viya-ca-certificate-secret", 40)):
        space.create("secrets", o.secret(name, **{"tls.crt": pki.issue(name, days=days).certificate_pem}))
    [warning] = running.perform(verify).ok().warnings
    assert "The ingress certificate (Secret sas-ingress-certificate) expires on" in warning

    [name] = [name for name in space.names("secrets") if name.startswith("sas-license")]
    space.patch("secrets", name, {"stringData": {"SAS_LICENSE": licence(days=-2)}})
    space.patch("secrets", "sas-ingress-certificate", {"stringData": {"tls.crt": "cut off"}})
    result = running.perform(verify)
    assert ("The licence (Secret" in result.error(), "expired on" in result.msg) == (True, True)
    assert licence(days=-2).strip() not in result.all_text
    assert "cannot be read" in " ".join(running.perform(verify, preflight_waive=["expiry"]).ok().warnings)
    assert running.perform(verify, preflight_skip=["expiry"]).ok().warnings == []
