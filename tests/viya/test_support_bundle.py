"""The support bundle, of Pods that really run."""

import base64
import json
import tarfile
from pathlib import Path

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._support.bundle import make
from lab import pki
from lab.api import until
from support import objects as o
from support.viya_site import ViyaSite

PLANTED = {
    "mounted": "canary-of-a-mounted-secret",
    "unrelated": "canary-of-another-secret",
    "variable": "canary-of-a-variable",
    "env": "canary-in-env",
    "annotation": "canary-in-annotation",
    "url": "canary-in-url",
    "assigned": "canary-assigned",
    "event": "canary-in-event",
    "bearer": "canarybearer.token",
}


def bundle_of(site, **variables):
    result = site.perform(make, **variables).ok()
    with tarfile.open(result.path) as archive:
        return result, {m.name.partition("/")[2]: archive.extractfile(m).read().decode() for m in archive}


def site_on(space, tmp_path):
    site = ViyaSite(tmp_path, {})
    site.space, site.variables = space, {"NAMESPACE": space.name, "support_bundle_dir": str(tmp_path / "out")}
    return site


@pytest.fixture
def crashing(real, tmp_path):
    key = pki.issue("key").key_pem
    said = "{unrelated} {variable} pg://me:{url}@db password={assigned} Bearer {bearer}".format(**PLANTED)
    real.create("secrets", o.secret("login", word=PLANTED["mounted"]))
    real.create("secrets", o.secret("other", word=PLANTED["unrelated"]))
    real.create("configmaps", o.config_map("texts", said=said, key=key))
    script = (
        'cat /data/said; echo; cat /data/key; echo "$WORD $DB_PASSWORD"; printf %s "$WORD" | base64; '
        'echo "<script>no database</script>"; echo "$WORD" > /dev/termination-log; exit 7'
    )
    env = [
        {"name": "WORD", "valueFrom": {"secretKeyRef": {"name": "login", "key": "word"}}},
        {"name": "DB_PASSWORD", "value": PLANTED["env"]},
    ]
    pod = o.pod("web", script=script, env=env, **o.mounting({"configMap": {"name": "texts"}}))
    pod["spec"]["restartPolicy"] = "Never"
    pod["metadata"]["annotations"] = {"example.com/api-token": PLANTED["annotation"], "note": PLANTED["unrelated"]}
    real.kubectl("apply", "-f", "-", manifest=pod)  # which copies all of it into an annotation
    about = {"kind": "Pod", "name": "web", "namespace": real.name}
    message = "login with token={event} and {mounted} refused".format(**PLANTED)
    real.create("events", {"metadata": {"name": "e"}, "involvedObject": about, "type": "Warning", "message": message})
    until(lambda: real.get("pods", "web")["status"]["phase"] == "Failed")
    return site_on(real, tmp_path), key


def test_no_planted_secret_is_in_it(crashing):
    site, key = crashing
    assert (site.perform(make, check=True).ok().changed, (site.folder / "out").exists()) == (True, False)
    result, files = bundle_of(site, V4_CFG_CR_PASSWORD=PLANTED["variable"])
    everything = json.dumps([files, result])
    secrets = [*PLANTED.values(), key.splitlines()[1], base64.b64encode(PLANTED["mounted"].encode()).decode()]
    assert [secret for secret in secrets if secret in everything] == []
    assert json.loads(files["summary.json"])["causes"][0]["cause"] in result.msg
    assert ("no database" in files["pods/web/main.log"], "login with" in files["events.txt"]) == (True, True)
    assert ("&lt;script&gt;no database" in files["index.html"], "<script" in files["index.html"]) == (True, False)
    assert yaml.safe_load(files["pods/web/pod.yaml"])["spec"]["containers"][0]["image"] == o.IMAGE
    assert (Path(result.path).stat().st_mode & 0o777, result.not_read, site.space.writes) == (0o600, [], [])


def test_without_the_secrets_there_are_no_logs_and_that_is_told(crashing):
    site, _key = crashing
    config = site.space.gateway.kubeconfig
    user = site.space.user_with(("pods pods/log events configmaps", "get list watch"))["impersonate_user"]
    config = {**config, "users": [{**entry, "user": {**entry["user"], "as": user}} for entry in config["users"]]}
    result, files = bundle_of(site, KUBECONFIG=yaml.safe_dump(config))
    assert [name for name in files if name.endswith(".log")] == []
    assert PLANTED["mounted"] not in files["pods/web/pod.yaml"] + files["index.html"] + files["events.txt"]
    assert all(told in files["index.html"] for told in ("The logs of Pod web", "The nodes", "The secrets"))
    assert "which index.html lists" in result.warnings[0]


def test_every_cause_is_there_and_the_size_is_capped(space, tmp_path):
    site = site_on(space, tmp_path)
    for number in range(30):
        volume = {"persistentVolumeClaim": {"claimName": f"lost-{number}"}}
        pod = o.pod(f"pod-{number}", **o.mounting(volume))
        pod["metadata"]["annotations"] = {"note": "some words. " * 5000}
        space.create("pods", pod)
    until(lambda: all(pod["status"].get("conditions") for pod in space.list("pods")))
    result, files = bundle_of(site, support_bundle_max_mb=1)
    assert len(json.loads(files["summary.json"])["causes"]) == 30
    assert 500_000 < sum(len(text.encode()) for text in files.values()) <= 1_000_000
    assert "For lack of room" in result.not_read[0]
    assert "does not exist" in site.perform(make, NAMESPACE="nowhere").error()
