"""The roles' steps, tags and argument specs through the real ansible-playbook. All that is SAS's is a stand-in."""

import re
import shutil

import pytest

from lab import pki
from support import manual, terraform_states
from support import objects as o
from support.orders_api import LOGIN
from support.playbooks import Playbooks, check
from support.stage import stage
from support.viya_order import save_order

OFFLINE = {
    "DEPLOY": False,
    "NAMESPACE": "viya",
    "V4_CFG_INGRESS_FQDN": "localhost",
    "V4_CFG_POSTGRES_SERVERS": {"default": {"internal": True}},
}
ROLE = {"name": "convoy.k8s.viya"}


@pytest.fixture
def offline(tmp_path):
    return {**OFFLINE, **save_order(tmp_path / "order"), "DEPLOY_DIR": str(tmp_path / "deploy")}


def deploy(playbooks, *flags, **env):
    return playbooks.command("ansible-playbook", "convoy.k8s.deploy", *flags, env=env)


def test_steps_can_be_listed_and_chosen(playbooks):
    assert "viya_build, viya_deploy" in deploy(playbooks, "--list-tags").ok()
    listed = deploy(playbooks, "--list-tasks", "--tags=viya,install", "--skip-tags=viya_shares,viya_preflight").ok()
    assert re.findall(r"viya_(\w+)\]", listed) == ["order", "build", "operator", "deploy", "wait"]


@pytest.mark.parametrize(
    "flags",
    [
        ("--tags=viya,install", "-e", "viya_state=absent"),
        ("--tags=viya,install", "-e", "viya_state=absent", "--start-at-task=Remove Viya*"),
        ("--tags=baseline,viya,uninstall", "-e", "baseline_state=present"),
        ("--tags=viya,install", "-e", "CONFIG=absent.yaml"),
        ("--tags=viya,install", "-i", "inventory"),
    ],
)
def test_state_against_the_tags_is_refused_before_anything_runs(playbooks, flags):
    playbooks.write("absent.yaml", "viya_state: absent")
    playbooks.write("inventory", "localhost ansible_connection=local viya_state=absent")
    output = deploy(playbooks, *flags, KUBECONFIG="/missing").error()
    assert (bool(re.search(r"_state is '(absent|present)'", output)), "changed=0" in output) == (True, True)


def test_own_playbook_keeps_its_tags_results_and_loose_values_and_builds_once(playbooks, offline, tmp_path):
    real = shutil.which("kustomize", path=playbooks.env["PATH"])
    playbooks.write("bin/kustomize", f'#!/bin/sh\necho "$1" >> {tmp_path}/calls\nexec {real} "$@"\n').chmod(0o755)
    loose = {
        "PROVIDER": "OSS",
        "V4_CFG_CADENCE_VERSION": 2026.03,
        "V4_CFG_HA_ENABLED": None,
        "V4_CFG_STORAGECLASS": None,
        "V4_CFG_CAS_WORKER_COUNT": "",
        "LOADBALANCER_SOURCE_RANGES": "10.0.0.0/8, 192.0.2.0/24",
        "CONTOUR_CONFIG": "{{ not_defined_and_not_used }}",
    }
    tasks = [
        {"ansible.builtin.import_role": ROLE},
        check("viya_result is changed and 'DEPLOY is false' in viya_result.msg and preflight_result.passed"),
        {"ansible.builtin.import_role": ROLE},
        check("viya_result is not changed and viya_result is succeeded"),
        {"ansible.builtin.import_role": {**ROLE, "tasks_from": "variables"}},
    ]
    path = {"PATH": f"{tmp_path}/bin:{playbooks.env['PATH']}"}
    playbooks.play(tasks, "--tags=nginx", vars={**offline, **loose}, tags=["nginx"], env=path).ok()
    assert "projectcontour.io" in (tmp_path / "deploy/kustomization.yaml").read_text()
    assert (tmp_path / "calls").read_text().split().count("build") == 2  # Viya and the operator
    assert list((tmp_path / ".ansible/tmp").iterdir()) == []


def test_failed_step_is_the_result_and_ends_the_role_even_if_errors_are_ignored(playbooks, offline):
    playbooks.write("deploy/site-config/mine/bad.yaml", "kind: [")
    tasks = [
        {"ansible.builtin.import_role": ROLE, "ignore_errors": True},
        check("viya_result is failed and 'bad.yaml' in viya_result.msg", "'was not run' in viya_deploy_result.msg"),
        {
            "block": [{"ansible.builtin.include_role": ROLE, "vars": {"viya_result": None}}],
            "rescue": [check("viya_build_result is failed")],
        },
    ]
    assert "rescued=1" in playbooks.play(tasks, vars={**offline, "preflight_waive": ["inputs"]}).ok()


def test_playbook_and_vars_files_of_the_manual(cluster, tmp_path):
    playbooks = Playbooks(tmp_path, cluster)
    for name, text in {**manual.files("steps"), **manual.files("viya")}.items():
        playbooks.write(f"lab/viya/{name}" if name.startswith("site-config") else name, text)
    shutil.copy(tmp_path / "small.yaml", tmp_path / "vars.yaml")
    here = [f"-eBASE_DIR={tmp_path}", "-epreflight_skip=inputs.fqdn,inputs.postgres_ca,inputs.database,eks"]
    with stage(cluster.api, playbooks.env) as staged:
        login = {f"SAS_{key}": LOGIN[f"V4_CFG_APIM_{key}"] for key in ("CLIENT_ID", "CLIENT_SECRET")}
        own = ["ansible-playbook", "own.yml", *here, f"-eviya_orders_url={staged['STAGE_ORDERS']}"]
        own += ["-epreflight_waive=cluster", "-eV4_CFG_INGRESS_TYPE=ingress"]  # this cluster has no baseline
        assert "would be deployed" in playbooks.command(*own, "--check", env=login).ok()
        assert [path.name for path in (tmp_path / "lab/viya").iterdir()] == ["site-config"]
        output = playbooks.command(*own, "-vvv", env=login).ok()
    assert ("is ready" in output, LOGIN["V4_CFG_APIM_CLIENT_SECRET"] in output) == (True, False)
    assert "extra-product" in (tmp_path / "lab/viya/site.yaml").read_text()
    assert (tmp_path / "images.txt").read_text().split() == ["busybox:1"]

    for path, name in zip(
        save_order(tmp_path / "order").values(), ("assets.tgz", "license.jwt", "certs.zip"), strict=True
    ):
        shutil.move(path, tmp_path / "order" / name)
    playbooks.write("database-ca.pem", pki.issue("ca").certificate_pem)
    servers = terraform_states.POSTGRES_SERVERS["aws"]
    playbooks.write("terraform.tfstate", terraform_states.state("aws", postgres_servers=servers))
    iac = ["-eCONFIG=iac.yaml", "-eTFSTATE=terraform.tfstate", "-eDEPLOY=false", "--tags=viya,install"]
    assert "settings." not in deploy(playbooks, *iac, *here).ok()
    assert (tmp_path / "lab/viya/site-config/postgres-default-user.env").exists()


CALLS = {
    "include_role": "tasks: [{include_role: {name: convoy.k8s.viya}, vars: {NAMESPACE: TEST, viya_state: absent}}]",
    "import_role": "tasks: [{import_role: {name: convoy.k8s.viya}, vars: {NAMESPACE: TEST, viya_state: absent}}]",
    "role's vars": "roles: [{role: convoy.k8s.viya, vars: {NAMESPACE: TEST, viya_state: absent}}]",
    "role's parameters": "roles: [{role: convoy.k8s.viya, NAMESPACE: TEST, viya_state: absent}]",
}


def test_namespace_that_the_caller_passes_wins_over_config_and_any_other_is_refused(playbooks, space):
    def viya(name):
        space.create("namespaces", o.namespace(name, labels={"convoy.k8s/installed-by": "viya"}))
        return name

    prod = viya(f"{space.name}-prod")
    config = playbooks.write("vars.yaml", f"NAMESPACE: {prod}")
    head = f"- hosts: localhost\n  gather_facts: false\n  vars: {{CONFIG: {config}MORE}}\n  "
    names = [viya(f"{space.name}-{n}") for n in range(len(CALLS))]
    plays = [
        head.replace("MORE", "") + call.replace("TEST", name) for call, name in zip(CALLS.values(), names, strict=True)
    ]
    plays.append(head.replace("MORE", ", NAMESPACE: other, viya_state: absent") + "roles: [convoy.k8s.viya]")
    output = playbooks.command("ansible-playbook", playbooks.write("play.yml", "\n".join(plays)), "--check").error()
    assert re.findall(r"the namespace (\S+) would be deleted", output) == names
    assert f"NAMESPACE leads to other (an Ansible variable) and to {prod}" in output
