"""Hooks and Jobs of a release, with the real Helm 3 and 4. Where a log is needed, on the real kubelet."""

import pytest

from lab.api import until
from support import objects as o
from support import tasks
from support.helm_runs import Releases, hook, outcomes, own_chart

majors = pytest.mark.parametrize("major", ["3", "4"])


def waiting_for_its_hook():
    """As Airflow's Pods wait for their migration: here a Pod is admitted only once the hook has made its account."""
    return o.deployment(pod={"serviceAccountName": "app"}), hook(o.account(), "post-install")


@majors
def test_pods_that_need_their_hook(space, tmp_path, major):
    helm, objects = Releases(space, tmp_path, major), waiting_for_its_hook()
    stalled = helm.give(*objects, wait=True, give_up_after=9)
    held = f"Helm holds the post-install hook ServiceAccount {space.name}/app back"
    assert (held in stalled.error(), "wait_before_hooks: false" in stalled.msg) == (True, True)
    assert stalled.msg.startswith("1 release: 1 could not be deployed")
    # The hook is one of an install, which a plain upgrade of the failed release would pass over.
    assert outcomes(helm.give(*objects, wait=True, fields={"wait_before_hooks": False}).ok()) == [("updated", 2)]
    assert not helm.give(*objects, wait=True).ok().changed
    helm({"name": "app", "state": "absent"}).ok()
    space.delete("serviceaccounts", "app")
    helm.give(*objects, wait=False).ok()
    assert space.names("serviceaccounts") == ["app"]


def test_held_hook_is_mentioned_while_helm_waits(space, tmp_path):
    helm, objects = Releases(space, tmp_path, "4"), (o.deployment(delay=20), hook(o.job(), "post-install"))
    said = [line for line in helm.give(*objects, wait=True).ok().progress if "wait_before_hooks: false" in line]
    assert [f"post-install hook Job {space.name}/migrate" in line for line in said] == [True]


@majors
@pytest.mark.parametrize("kind", ["Job", "Pod"])
def test_log_of_a_hook_that_helm_deletes(real, tmp_path, major, kind):
    helm = Releases(real, tmp_path, major)
    settings = {
        "script": 'echo "no table for $PIN"; exit {{ .Values.code }}',
        "envFrom": [{"secretRef": {"name": "login"}}],
    }
    name = "migrate-{{ randAlpha 5 | lower }}"
    runner = o.job(name, **settings) if kind == "Job" else o.pod(name, pod={"restartPolicy": "Never"}, **settings)
    secret = o.secret(PIN="canary{{ randAlpha 9 }}")
    texts = [hook(obj, "pre-install", "hook-failed,hook-succeeded") for obj in (secret, runner)]
    release = own_chart(tmp_path / "shop", tasks.as_text(*texts))
    result = helm({**release, "values": {"code": 3}}, wait=False)
    assert f"The pre-install hook of Release {real.name}/shop failed" in result.error()
    assert ("exit code 3" in result.msg, result.causes[0]["log"]) == (True, ["no table for [hidden]"])
    assert (real.names("jobs"), result.causes[0]["next_step"].endswith("then run again.")) == ([], True)
    helm({**release, "values": {"code": 0}}).ok()


@majors
def test_hook_that_stays_must_be_deleted_and_removal_can_skip_hooks(space, tmp_path, major):
    helm = Releases(space, tmp_path, major)
    failing, sound = (hook(o.job(exit_code=code), "pre-install,pre-upgrade", "hook-succeeded") for code in (3, 0))
    farewell = hook(o.job("farewell", exit_code=4), "pre-delete")
    assert f"then delete Job {space.name}/migrate and run again" in helm.give(failing).error()
    space.kubectl("delete", "job", "migrate")
    helm.give(sound, farewell, o.config_map()).ok()
    gone = {"name": "app", "state": "absent"}
    refused = helm(gone).error()
    assert ("pre-delete hook" in refused, "exit code 4" in refused, "disable_hook: true" in refused) == (True,) * 3
    helm({**gone, "disable_hook": True}).ok()
    helm.give(failing, o.config_map("unhooked"), fields={"disable_hook": True}).ok()
    assert (space.names("configmaps"), space.names("jobs")) == (["unhooked"], ["farewell"])


def test_plan_for_a_hook_that_a_failed_upgrade_has_left_has_no_removals(space, tmp_path):
    helm = Releases(space, tmp_path, "4")
    helm.give(o.config_map()).ok()
    helm.give(o.config_map(), hook(o.job(exit_code=3), "pre-upgrade")).error()
    plan = helm.give(o.config_map(), hook(o.job(), "pre-upgrade"), check=True).ok().plan
    assert [line.partition(": ")[2] for line in plan if "Job" in line] == [f"would recreate Job {space.name}/migrate"]


def test_install_hook_that_cannot_be_run_again_keeps_the_release_red(space, tmp_path):
    helm, mended = Releases(space, tmp_path, "4"), (o.config_map(a="1"), hook(o.job(), "post-install"))
    helm.give(o.config_map(a="1", b="2"), hook(o.job(exit_code=3), "post-install")).error()
    for _ in range(2):
        assert "its install hook Job migrate" in helm.give(*mended).error()
    assert space.get("configmaps", "settings")["data"] == {"a": "1", "b": "2"}
    helm.give(fields={"state": "absent"}).ok()
    helm.give(*mended).ok()
    assert space.get("jobs", "migrate")["status"]["succeeded"] == 1


@majors
@pytest.mark.parametrize("slow_helm", [False, True])
def test_job_that_fails_and_deletes_itself_runs_again(real, tmp_path, major, slow_helm):
    helm, flag = Releases(real, tmp_path, major), {"configMapRef": {"name": "settings", "optional": True}}
    job = o.job(script='echo "no key"; test -n "$key"', spec={"ttlSecondsAfterFinished": 0}, envFrom=[flag])
    objects = job, *[hook(o.job("slow", script="sleep 10"), "post-install")] * slow_helm
    first = helm.give(*objects, wait=True, fields={"wait_before_hooks": False})
    assert (f"Job {real.name}/migrate" in first.error(), "no key" in first.msg) == (True, True)
    until(lambda: "migrate" not in real.names("jobs"))
    assert outcomes(helm.give(*objects, check=True).ok()) == [("updated", 1)]
    assert "migrate" in helm.give(*objects, wait=True).error()
    until(lambda: "migrate" not in real.names("jobs"))
    real.create("configmaps", o.config_map())
    assert outcomes(helm.give(*objects, wait=True).ok()) == [("updated", 1)]
    until(lambda: "migrate" not in real.names("jobs"))
    last = helm.give(*objects, wait=True).ok()
    assert (last.changed, last.warnings) == (False, [])


def test_job_that_stays_failed_is_red_in_check_mode_and_runs_again_once_deleted(space, tmp_path):
    helm, job = Releases(space, tmp_path, "4"), o.job(exit_code=3)
    assert "delete the Job and run again" in helm.give(job, wait=True).error()
    assert "exit code 3" in helm.give(job, wait=True, check=True).error()
    space.kubectl("delete", "job", "migrate")
    assert (helm.give(job).ok().changed, space.names("jobs")) == (True, ["migrate"])


@pytest.mark.parametrize("spec", [{}, {"ttlSecondsAfterFinished": 0}])
def test_job_whose_end_nobody_saw_is_told(space, tmp_path, spec):
    helm, job = Releases(space, tmp_path, "4"), o.job(delay=3000, spec=spec)
    helm.give(job).ok()
    space.kubectl("delete", "job", "migrate", "--wait=false")
    result = helm.give(job, wait=True).ok()
    assert ("may have failed" in result.warnings[0], result.changed) == (True, False)
    space.kubectl(*result.warnings[0].partition("warning: kubectl ")[2].split())
    assert helm.give(job, wait=True).ok().warnings == []


def test_install_hook_that_has_run_is_not_run_again(space, tmp_path):
    helm, key = Releases(space, tmp_path, "4"), hook(o.secret(key="x"), "pre-install")
    for kind in ("Bad", "Worse"):
        helm.give(key, o.service(type=kind)).error()
    uid = space.get("secrets", "login")["metadata"]["uid"]
    assert helm.give(key, o.service(type="ClusterIP")).ok().warnings == []
    assert space.get("secrets", "login")["metadata"]["uid"] == uid


def test_log_from_before_a_password_was_changed(real, tmp_path):
    helm = Releases(real, tmp_path, "4")
    job = o.job(script='echo "login with $PIN refused"; exit 1', envFrom=[{"secretRef": {"name": "login"}}])
    text = tasks.as_text(job, o.secret(PIN="{{ .Values.word }}"))
    release = own_chart(tmp_path / "shop", text)
    for word in ("canary-old", "canary-new"):
        result = helm({**release, "values": {"word": word}})
        assert "login with [hidden] refused" in result.error()
