"""The lookups and the preflight through the real ansible-playbook."""

import json

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.lookup import upgrade_path, version_compat
from lab import Cluster
from support.playbooks import Playbooks, check
from support.shared import SHARED, needs_shared
from support.viya_order import save_order


def test_lookups_and_their_examples(playbooks):
    tasks = [
        *yaml.safe_load(version_compat.EXAMPLES),
        *yaml.safe_load(upgrade_path.EXAMPLES),
        check("lookup('convoy.k8s.version_compat', 2023.10, cadence='lts', kubernetes=1.30).supported == false"),
        check("lookup('convoy.k8s.version_compat', 'lts 2026.09', kubernetes='1.35').supported is none"),
        {
            **check("lookup('convoy.k8s.version_compat', 'lts 2027.03', kubernetes='1.36').supported"),
            "vars": {"viya_cadences": [{"cadence": "lts", "version": "2027.03", "min": "1.35", "max": "1.37"}]},
        },
        {"ansible.builtin.debug": {"msg": "{{ lookup('convoy.k8s.version_compat', 2022.10) }}"}, "ignore_errors": True},
    ]
    output = playbooks.play(tasks).ok()
    for expected in ("Update Viya to", "lts 2026.03", "[WARNING]: Which Kubernetes versions lts 2026.09", "could mean"):
        assert expected in output


@needs_shared
@pytest.mark.cluster
@pytest.mark.parametrize("version", ["1.25"])
def test_vars_file_of_the_failure_loop(tmp_path, version):
    thread = (SHARED / "threads/viya-failure-loop.txt").read_text()
    with Cluster("simulated", version) as cluster:
        playbooks = Playbooks(tmp_path, cluster)
        config = playbooks.write("vars.yaml", thread[thread.index("## Cluster") : thread.index("Steps to Reproduce")])

        def findings(*extra):
            given = [
                f"CONFIG={config}",
                f"BASE_DIR={tmp_path}",
                "preflight_skip=inputs.fqdn",
                "preflight_report_dir=.",
                *extra,
            ]
            output = playbooks.command(
                "ansible-playbook", "convoy.k8s.preflight", *(f"-e{one}" for one in given)
            ).error()
            print(output)
            return {f["id"]: f for f in json.loads((tmp_path / "preflight.json").read_text())["findings"]}, " ".join(
                output.split()
            )

        found, output = findings()
        assert all(text in output for text in ("V4_CFG_CADENCE_VERSION is not set", "1.25 is supported by lts 2023.03"))
        assert found["settings.V4_CFG_ORDER_NUMBER"]["level"] == found["settings.V4_CFG_SAS_API_KEY"]["level"] == "fail"
        _, output = findings("V4_CFG_CADENCE_VERSION=2022.09")
        assert all(text in output for text in ("1.21 to 1.24; this cluster runs 1.25", "lts 2023.03"))
        assert findings("V4_CFG_CADENCE_VERSION=2023.03")[0]["versions.server"]["level"] == "pass"


def test_vault_templates_state_and_play_variables(playbooks, space, tmp_path):
    playbooks.write("vault-password", "opensesame")
    inline = playbooks.command(
        "ansible-vault",
        "encrypt_string",
        "--vault-password-file=vault-password",
        "hunter2{{",
        "--name=V4_CFG_CR_PASSWORD",
    ).ok()
    order = "".join(
        f"{name}: '{{{{ folder }}}}/{path.rpartition('/')[2]}'\n"
        for name, path in save_order(tmp_path / "order").items()
    )
    playbooks.write(
        "vars.yaml",
        f"{order}folder: '{{{{ BASE_DIR }}}}/order'\nV4_CFG_CR_USER: me\nV4_CFG_RWX_FILESTORE_ENDPOINT: localhost\n"
        "V4_CFG_POSTGRES_SERVERS: {default: {internal: true}}\n"
        + inline[inline.index("V4_CFG_CR_PASSWORD") :].replace("Encryption successful", ""),
    )
    playbooks.write("state.json", {"outputs": {"kube_config": {"value": json.dumps(space.cluster.config())}}})
    flags = playbooks.vault("vars.yaml", "state.json")
    variables = {
        "CONFIG": "vars.yaml",
        "TFSTATE": "state.json",
        "NAMESPACE": "{{ 'vi' ~ 'ya' }}",
        "V4_CFG_INGRESS_FQDN": "localhost",
    }
    tasks = [
        {"ansible.builtin.include_role": {"name": "convoy.k8s.preflight"}},
        check("preflight_result.summary.pass > 20"),
    ]
    output = playbooks.play(
        tasks, *flags, "-vvv", "-e", f"BASE_DIR={tmp_path}", vars=variables, env={"KUBECONFIG": "/missing"}
    ).ok()
    assert "hunter2" not in output
    assert space.cluster.token not in output
