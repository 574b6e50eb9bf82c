"""`rollback`: a failed change is taken back, and nothing else is touched."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._engine.plan.reversal import undone
from lab.api import until
from support import objects as o
from support import tasks
from support.gateway import reset, status

ON = {"rollback": True, "apply_set": "shop", "prune": True, "restart_on_change": True}
FROM_SETTINGS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}


def good():
    return o.config_map(a="1", gone="x"), o.deployment(args=["one"], **FROM_SETTINGS), o.service(), o.account("old")


def bad():
    """It fails at once, on a Job."""
    web = o.deployment(spec={"minReadySeconds": 1}, **FROM_SETTINGS)
    return o.config_map(a="2", new="y"), web, o.service(), o.secret(), o.claim(), o.job(exit_code=3, delay=2)


def test_failed_change_is_undone_and_the_old_manifest_is_unchanged(space):
    n = space.name
    space.apply(*good(), **ON).ok()
    result = space.apply(*bad(), **ON)
    assert (result.causes[0]["reason"], result.changed) == ("exited", True)
    assert (
        f"Rolled back: restored ConfigMap {n}/settings, Deployment {n}/web; removed Secret {n}/login." in result.error()
    )
    assert ("That is ready again." in result.msg, result.rollback["outcome"]) == (True, "undone")
    assert result.progress[result.progress.index(result.plan[0]) - 1].startswith("before the rollback")
    [(clock, said)] = [line.split(" ", 1) for line in result.progress if "rolling back" in line]
    assert said == f"rolling back, because of Job {n}/migrate"
    assert clock != "0:00"  # it goes on from the Job's failure
    assert {entry["object"].split()[0] for entry in result.rollback["kept"]} == {"PersistentVolumeClaim", "Job"}
    assert (space.names("secrets"), space.names("persistentvolumeclaims")) == ([], ["data"])
    assert space.apply(*good(), **{**ON, "prune": False}).ok().actions == ["unchanged"] * 4
    space.apply(o.config_map(a="3"), o.deployment(**FROM_SETTINGS), **ON).ok()
    assert space.get("configmaps", "settings")["data"] == {"a": "3"}


def test_what_others_have_changed_meanwhile_stays(space):
    def others():
        until(lambda: space.names("jobs"))
        space.patch("configmaps", "settings", {"data": {"a": "hotfix"}}, "colleague")
        space.patch("configmaps", "more", {"data": {"theirs": "stays"}}, "colleague")
        space.patch("jobs", "migrate", {"spec": {"activeDeadlineSeconds": 1}})

    space.apply(o.config_map(a="1"), o.config_map("more", a="1")).ok()
    space.meanwhile(others)
    result = space.apply(o.config_map(a="2"), o.config_map("more", a="2"), o.job(delay=3000), rollback=True)
    assert f"Kept ConfigMap {space.name}/settings: colleague has changed data.a since." in result.error()
    data = [space.get("configmaps", name)["data"] for name in ("settings", "more")]
    assert (result.rollback["outcome"], data) == ("partial", [{"a": "hotfix"}, {"a": "1", "theirs": "stays"}])


def test_patch_takeover_and_strategy_are_undone_and_a_crd_is_not(space):
    recreating = o.deployment(spec={"strategy": {"type": "Recreate"}})
    space.kubectl("apply", "-f", "-", manifest=o.config_map(a="1", b="1"))
    space.apply(recreating, o.crd(space.group)).ok()
    spec = space.get("deployments", "web")["spec"]
    rolling = o.deployment(spec={"strategy": {"type": "RollingUpdate"}})
    documents = o.config_map(a="2", c="2"), rolling, o.crd(space.group, status=True), o.service(ports=[{"port": 0}])
    for given_as in ({"definition": list(documents)}, {"definition": tasks.as_text(*documents)}):
        result = space.apply(rollback=True, rehearse=False, **given_as)
        assert "Rolled back" in result.error()
        assert space.get("configmaps", "settings")["data"] == {"a": "1", "b": "1"}
        assert space.get("deployments", "web")["spec"] == spec
    assert space.get("customresourcedefinitions", f"widgets.{space.group}")["spec"]["versions"][0]["subresources"]


def test_what_kubectl_had_applied_comes_back_whole(space):
    def service(port):
        return o.service(type="NodePort", ports=[{"name": "http", "port": port}, {"name": "metrics", "port": 81}])

    from_settings = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    for obj in (service(80), o.deployment(env=[{"name": "A", "value": "x"}], ports=[{"containerPort": 80}])):
        space.kubectl("apply", "-f", "-", manifest=obj)
    specs = [space.get(plural, "web")["spec"] for plural in ("services", "deployments")]
    web = o.deployment(env=[from_settings], ports=[{"containerPort": 8080}])
    assert space.apply(service(8080), web, o.job(exit_code=3), rollback=True).rollback["outcome"] == "undone"
    assert [space.get(plural, "web")["spec"] for plural in ("services", "deployments")] == specs


def test_what_stays_keeps_its_secret(space):
    policy = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    kept = o.workload("StatefulSet", "database", policy, envFrom=[{"secretRef": {"name": "login"}}])
    space.apply(kept, o.secret(), o.secret("spare"), o.job(exit_code=3), rollback=True).error()
    assert space.names("secrets") == ["login"]


def test_migration_in_an_init_container_is_not_cut_short(real):
    def fail_once_it_runs():
        until(
            lambda: any("running" in str(pod["status"].get("initContainerStatuses")) for pod in real.list("pods")), 120
        )
        real.patch("jobs", "other", {"spec": {"activeDeadlineSeconds": 1}})

    migration = o.job(pod={"initContainers": [{"name": "schema", "image": o.IMAGE, "command": ["sleep", "3000"]}]})
    real.meanwhile(fail_once_it_runs)
    result = real.apply(migration, o.job("other", script="sleep 3000"), rollback=True, wait_timeout=150)
    assert f"Not rolled back: Job {real.name}/migrate is still running" in result.error()


def test_ready_pod_that_once_crashed_is_not_taken_for_stuck(space):
    def fail_once_it_has_rolled_out():
        until(lambda: space.names("jobs"))
        [status] = space.get("pods", "database-0")["status"]["containerStatuses"]
        space.patch("pods", "database-0/status", {"status": {"containerStatuses": [{**status, "restartCount": 1}]}})
        space.patch("jobs", "migrate", {"spec": {"activeDeadlineSeconds": 1}})

    space.apply(database("simulated")).ok()
    job = o.job(delay=3000)
    job["metadata"]["annotations"] = {
        "config.kubernetes.io/depends-on": f"apps/namespaces/{space.name}/StatefulSet/database"
    }
    space.meanwhile(fail_once_it_has_rolled_out)
    result = space.apply(o.workload("StatefulSet", "database", args=["new"]), job, rollback=True)
    assert (result.rollback["outcome"], [line for line in space.writes if "/pods/" in line]) == ("undone", [])


def test_no_rollback_once_a_job_has_completed(space):
    space.apply(o.config_map(a="1")).ok()
    late = o.service(ports=[{"port": 0}])
    late["metadata"]["annotations"] = {"config.kubernetes.io/depends-on": f"batch/namespaces/{space.name}/Job/migrate"}
    result = space.apply(o.config_map(a="2"), o.job(), late, rollback=True, rehearse=False)
    assert f"Not rolled back: Job {space.name}/migrate has completed" in result.error()
    assert (result.rollback["outcome"], space.get("configmaps", "settings")["data"]) == ("skipped", {"a": "2"})


def test_no_rollback_is_announced_if_only_a_failed_job_is_new(space):
    result = space.apply(o.job(exit_code=3), rollback=True)
    assert (result.failed, space.names("jobs")) == (True, ["migrate"])
    assert [line for line in result.progress if "rolling back" in line] == []


def database(node):
    return o.workload("StatefulSet", "database", pod={"nodeSelector": {"kubernetes.io/hostname": node}})


@pytest.mark.parametrize("writes", range(4))
def test_rollback_that_breaks_off_at_any_write_converges(space, writes):
    """From that write on the server refuses all, which leaves the cluster as a killed task would."""
    before, turns = (o.config_map(a="1", gone="x"), database("simulated")), itertools.count()
    space.apply(*before, **ON).ok()

    def cut_off(request):
        return status(403, "killed")(request) if next(turns) >= forward + writes else request.forward()

    forward = 4  # the record, and three objects
    space.gateway.inject(r"^(PATCH|PUT|DELETE) (?!.*(leases|dryRun=All))", cut_off)
    result = space.apply(o.config_map(a="2"), database("none"), o.secret(), **ON, give_up_after=4)
    assert "killed" in result.error()
    space.gateway.faults.clear()
    space.apply(o.config_map(a="3"), database("simulated"), **ON).ok()
    assert (space.get("configmaps", "settings")["data"], space.names("secrets")) == ({"a": "3"}, [])
    assert not space.apply(o.config_map(a="3"), database("simulated"), **ON).ok().changed


MAPS = st.dictionaries(
    st.sampled_from("abc"), st.integers(0, 2) | st.dictionaries(st.sampled_from("xy"), st.integers(0, 2))
)


@given(MAPS, MAPS, st.integers())
def test_undoing_keeps_what_others_added(before, written, theirs):
    assert undone(before, written, {**written, "theirs": theirs}) == {**before, "theirs": theirs}


def test_rollback_after_lost_replies_takes_no_controller_for_a_person(space):
    def version(name, **settings):
        return o.config_map(name), o.deployment(envFrom=[{"configMapRef": {"name": name}}], **settings)

    def lose_the_first(request):
        if request.sent in seen:
            return request.forward()
        seen.add(request.sent)
        request.upstream().read()
        until(
            lambda: (
                (web := space.get("deployments", "web"))["status"]["observedGeneration"]
                == web["metadata"]["generation"]
            )
        )
        return reset(request)

    seen = set()
    space.apply(*version("v1")).ok()
    space.gateway.inject(r"^(PATCH|PUT|POST) (?!.*dryRun=All)", lose_the_first)
    result = space.apply(*version("v2", delay=3000), o.job(exit_code=3, delay=1), rollback=True)
    source = space.get("deployments", "web")["spec"]["template"]["spec"]["containers"][0]["envFrom"]
    assert (result.rollback["outcome"], space.names("configmaps")) == ("undone", ["v1"])
    assert source == [{"configMapRef": {"name": "v1"}}]


def test_a_partition_counts_from_the_first_ordinal(space):
    """Pod 5 is below the partition, and so stays although it is not ready."""
    spec = {"replicas": 2, "ordinals": {"start": 5}, "podManagementPolicy": "Parallel"}
    space.apply(o.workload("StatefulSet", "db", spec=spec)).ok()
    spec["updateStrategy"] = {"rollingUpdate": {"partition": 1}}
    second = o.workload("StatefulSet", "db", spec=spec, image="busybox:2")
    space.apply(second).ok()
    assert [pod["spec"]["containers"][0]["image"] for pod in space.list("pods")] == ["busybox:1", "busybox:2"]
    held = space.patch("pods", "db-5/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
    space.apply(
        o.workload("StatefulSet", "db", spec=spec, image="no such"),
        rollback=True,
        wait_timeout=2,
        wait_rules=[
            {"kind": "StatefulSet", "failed": "spec.template.spec.containers[0].image == 'no such'", "ready": True}
        ],
    ).error()
    assert space.get("pods", "db-5")["metadata"]["uid"] == held["metadata"]["uid"]
