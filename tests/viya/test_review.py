"""What --check --diff shows of a change to a Viya, against what the deploy then does."""

import json

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL
from support.sas_chores import BACKUP
from support.viya_builds import transformer


def configure(site, schedule, folder, word):
    pod = "/template/spec"
    patches = {
        "schedule": (transformer("/spec/schedule", schedule), {"name": BACKUP}),
        "volume": (transformer(f"{pod}/volumes/-", {"name": "own", "emptyDir": {}}), {"kind": "PodTemplate"}),
        "mount": (
            transformer(f"{pod}/containers/0/volumeMounts/-", {"name": "own", "mountPath": folder}),
            {"kind": "PodTemplate"},
        ),
    }
    for name, (patch, target) in patches.items():
        site.write(f"site-config/mine/{name}.yaml", {**patch, "metadata": {"name": name}, "target": target})
    site.write("site-config/sitedefault.yaml", {"config": {"password": f"canary-{word}"}})
    site.variables["V4_CFG_INGRESS_FQDN"] = f"{word}.example.com"


@pytest.mark.parametrize("method", ["operator", pytest.param("orchestration", marks=pytest.mark.matrix), "apply"])
def test_the_diff_is_of_the_built_objects(viya, operator, method):
    viya.variables["viya_method"] = method
    if method == "orchestration":
        viya.deploy_with_docker()
    configure(viya, "0 1 * * *", "/finance", "old")
    viya.perform(INSTALL).ok()
    viya.space.kubectl("set", "env", "deployment/sas-readiness", "BY_HAND=1")
    assert "diff" not in viya.perform(INSTALL, check=True, diff=True).ok()

    configure(viya, "0 1 1 1 *", "/hr", "new")
    result = viya.perform(INSTALL, check=True, diff=True).ok()
    assert (viya.space.writes, "canary" in result.all_text + str(viya.told)) == ([], False)
    headers = [one["after_header"] for one in result.diff]
    assert len(headers) == len(set(headers))

    def sides(name):
        [found] = [one for one in result.diff if f"/{name}" in one["after_header"]]
        return json.dumps(found["before"]), json.dumps(found["after"])

    for name, old, new in (
        (BACKUP, "0 1 * * *", "0 1 1 1 *"),
        ("sas-compute-job-config", "/finance", "/hr"),
        ("sas-shared-config", "old.example.com", "new.example.com"),
        ("sas-consul-config", "[hidden, before]", "[hidden, after]"),
    ):
        before, after = sides(name)
        assert (old in before, new in before, old in after, new in after) == (True, False, False, True), name
    assert not [header for header in headers if "sas-readiness" in header or "SASDeployment" in header]
    assert "changes in SAS_SERVICES_URL: Deployment sas-logon." in result.msg

    viya.perform(INSTALL, check=True).ok()
    assert '    spec.schedule: "0 1 * * *" -> "0 1 1 1 *"' in viya.told

    assert viya.perform(INSTALL, diff=True).ok().diff
    [container] = viya.space.get("podtemplates", "sas-compute-job-config")["template"]["spec"]["containers"]
    assert [mount["mountPath"] for mount in container["volumeMounts"]] == ["/hr"]
    assert "/hr" in (viya.deploy_dir / "site.yaml").read_text()
