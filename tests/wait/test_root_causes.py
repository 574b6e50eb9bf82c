"""Breakages staged on the real kubelet. Each message must name the cause and a next step."""

import pytest

from lab.api import until
from support import objects as o

UNREADY = {"readinessProbe": {"exec": {"command": ["false"]}}}  # so that a container is never ready between crashes


def from_key(kind, name, key):
    return {"env": [{"name": "X", "valueFrom": {kind: {"name": name, "key": key}}}]}


def init(script):
    return {"initContainers": [{"name": "prepare", "image": o.IMAGE, "command": ["sh", "-c", script]}]}


def on_claim():
    return o.deployment(**o.mounting({"persistentVolumeClaim": {"claimName": "data"}}))


BREAKAGES = {
    "missing ConfigMap volume": (
        [o.deployment(**o.mounting({"configMap": {"name": "cfg"}}))],
        "ConfigMap {ns}/cfg does not exist",
        "wait: false",
    ),
    "missing Secret in env": (
        [o.deployment(envFrom=[{"secretRef": {"name": "db"}}])],
        "Secret {ns}/db does not exist",
        "in one task",
    ),
    "missing key in env": (
        [o.secret(a="1"), o.deployment(**from_key("secretKeyRef", "login", "b"))],
        "Secret {ns}/login has no key b",
    ),
    "missing key in volume": (
        [
            o.config_map(),
            o.deployment(**o.mounting({"configMap": {"name": "settings", "items": [{"key": "k", "path": "p"}]}})),
        ],
        "ConfigMap {ns}/settings has no key k",
    ),
    "missing ServiceAccount": (
        [o.deployment(pod={"serviceAccountName": "sa"})],
        "ServiceAccount {ns}/sa does not exist",
    ),
    "missing claim": ([on_claim()], "PersistentVolumeClaim {ns}/data does not exist"),
    "missing StorageClass": ([on_claim(), o.claim()], "its StorageClass missing does not exist"),
    "provisioner that is not running": (
        [on_claim(), o.claim(storage_class="nfs"), o.storage_class("nfs", "nfs.csi.k8s.io")],
        "the provisioner nfs.csi.k8s.io has made no volume",
    ),
    "missing host path": (
        [o.deployment(**o.mounting({"hostPath": {"path": "/no/such", "type": "Directory"}}))],
        "cannot mount a volume",
        "/no/such",
    ),
    "quota": (
        [o.obj("v1", "ResourceQuota", "tight", spec={"hard": {"pods": "0"}}), o.workload("StatefulSet", "db")],
        "exceeded quota: tight",
    ),
    "Pod Security": (["restricted", o.workload("DaemonSet", "agent")], 'violates PodSecurity "restricted'),
    "too little CPU": (
        [o.deployment(resources={"requests": {"cpu": "999"}})],
        "Insufficient cpu",
        "lower the Pod's requests",
    ),
    "no matching node": ([o.deployment(pod={"nodeSelector": {"a": "b"}})], "didn't match Pod's node affinity/selector"),
    "image that cannot be pulled": (
        [o.deployment(image="localhost:5999/app:1")],
        "localhost:5999/app:1 cannot be pulled",
        "connection refused",
    ),
    "image that is never pulled": (
        [o.deployment(image="absent:1", imagePullPolicy="Never")],
        "absent:1 is not on the node",
    ),
    "invalid image name": ([o.deployment(image="Not Valid")], "invalid image name 'Not Valid'"),
    "crash loop": (
        [o.deployment(script="echo starting; echo no database; exit 7", **UNREADY)],
        "crashes with exit code 7",
        "| no database",
    ),
    "failing init container": (
        [o.deployment(pod=init("echo bad schema; exit 2"))],
        "Init container prepare",
        "exit code 2",
        "| bad schema",
    ),
    "init container that waits": (
        [o.deployment(pod=init("echo waiting for consul; sleep 600"))],
        "prepare",
        "| waiting for consul",
    ),
    "out of memory": (
        [o.deployment(script="exec tail /dev/zero", resources={"limits": {"memory": "24Mi"}}, **UNREADY)],
        "ran out of memory (OOMKilled, limit 24Mi)",
    ),
    "missing program": ([o.deployment(command=["/no/such"])], "cannot start", "/no/such"),
    "command that ends": ([o.deployment(script="true", **UNREADY)], "exit code 0", "run it as a Job"),
    "failing readiness probe": (
        [o.deployment(readinessProbe={"httpGet": {"port": 81}, "periodSeconds": 1})],
        "Readiness probe failed",
        ":81",
    ),
    "failing liveness probe": (
        [o.deployment(livenessProbe={"tcpSocket": {"port": 82}, "periodSeconds": 1, "failureThreshold": 1}, **UNREADY)],
        "killed by its probe. Liveness probe failed",
    ),
    "root image under runAsNonRoot": ([o.deployment(securityContext={"runAsNonRoot": True})], "image will run as root"),
    "Job past its deadline": ([o.job(script="sleep 600", spec={"activeDeadlineSeconds": 1})], "DeadlineExceeded"),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_message_names_the_cause(real, breakage):
    documents, *expected = BREAKAGES[breakage]
    if documents[0] == "restricted":
        documents = [
            o.namespace(real.name, labels={"pod-security.kubernetes.io/enforce": "restricted"}),
            *documents[1:],
        ]
    result = real.apply(*documents, give_up_after=6, wait_timeout=300)
    print(result.error())
    assert [text for text in expected if text.format(ns=real.name) not in result.msg] == []
    assert len(result.causes) == 1
    assert result.causes[0]["next_step"]


def test_failed_job_ends_the_task_with_its_log_and_without_the_secret(real):
    script = 'echo "login with $PASSWORD as $USER failed"; exit 3'
    documents = (
        o.job(script=script, envFrom=[{"secretRef": {"name": "login"}}]),
        o.secret(PASSWORD="canary-4711", USER="admin"),
    )
    result = real.apply(*documents, o.deployment(**UNREADY), wait_timeout=3000)
    assert "failed with exit code 3" in result.error().splitlines()[1]
    assert result.causes[0]["log"] == ["login with [hidden] as admin failed"]
    assert "canary" not in result.all_text


def test_job_that_succeeds_on_a_retry_passes(real):
    once = o.job(
        script="test -e /data/tried || { touch /data/tried; exit 1; }",
        spec={"backoffLimit": 3},
        **o.mounting({"emptyDir": {}}),
    )
    once["spec"]["template"]["spec"]["restartPolicy"] = "OnFailure"
    real.apply(once).ok()


def test_invalid_image_name_fails_fast(real):
    assert real.apply(o.deployment(image="Not Valid"), wait_timeout=3000).objects[0]["status"] == "failed"
    real.apply(o.deployment()).ok()  # the old Pod's cause must not fail the corrected version


def test_crash_loop_is_shown_and_awaited(real):
    script = "test -e /data/twice && exec sleep 600; test -e /data/once && touch /data/twice; "
    script += "touch /data/once; echo no luck; exit 1"
    probe = {"exec": {"command": ["test", "-e", "/data/twice"]}, "periodSeconds": 1, "initialDelaySeconds": 2}
    result = real.apply(o.deployment(script=script, readinessProbe=probe, **o.mounting({"emptyDir": {}}))).ok()
    assert any("crashes with exit code 1. Its log ends: no luck" in line for line in result.progress)


def test_wait_alone_masks_the_secrets_that_the_container_was_given(real):
    job = o.job(script='echo "it is $PASSWORD"; exit 1', envFrom=[{"secretRef": {"name": "login"}}])
    real.apply(job, o.secret(PASSWORD="canary-4711")).error()
    assert real.wait().causes[0]["log"] == ["it is [hidden]"]


def test_only_the_current_replica_set_is_blamed(real):
    real.apply(o.deployment(image="absent:1", imagePullPolicy="Never"), wait_timeout=2).error()
    message = real.apply(o.deployment(envFrom=[{"secretRef": {"name": "db"}}]), give_up_after=6).error()
    assert "/db does not exist" in message
    assert "absent:1" not in message


def test_stateful_set_stuck_on_its_old_broken_pod(real):
    real.apply(o.workload("StatefulSet", "db", **UNREADY), wait=False).ok()
    until(lambda: real.get("pods", "db-0"))
    assert "delete pod db-0" in real.apply(o.workload("StatefulSet", "db"), give_up_after=6).error()


def test_old_pod_that_is_shutting_down_does_not_block_its_stateful_set(real):
    draining = {
        "script": "trap 'rm /tmp/up' TERM; touch /tmp/up; while true; do sleep 1; done",
        "readinessProbe": {"exec": {"command": ["ls", "/tmp/up"]}, "periodSeconds": 1, "failureThreshold": 1},
        "pod": {"terminationGracePeriodSeconds": 300},
    }
    real.apply(o.workload("StatefulSet", "db", **draining)).ok()
    real.apply(o.workload("StatefulSet", "db"), wait=False).ok()
    until(lambda: not real.get("pods", "db-0")["status"]["containerStatuses"][0]["ready"])
    message = real.apply(o.workload("StatefulSet", "db"), wait_timeout=3).error()
    assert ("StatefulSet" in message, "is blocked" in message) == (True, False), message


def test_diagnosis_survives_a_403(real):
    user = real.user_with(("deployments replicasets pods", "*"))
    message = real.apply(o.deployment(script="exit 5", **UNREADY), give_up_after=6, **user).error()
    assert "exit code 5" in message
    assert "may not read events, Pod logs" in message


def test_advice_does_not_follow_from_the_words_of_an_objects_own_message(space):
    space.apply(o.crd(space.group, status=True), o.widget(space.group), wait=False).ok()
    stalled = {"type": "Stalled", "status": "True", "message": "the bucket was deleted"}
    space.patch("widgets", "w/status", {"status": {"conditions": [stalled]}})
    message = space.wait(o.widget(space.group), wait_timeout=5).error()
    assert ("the bucket was deleted" in message, "ownerReferences" in message) == (True, False)
