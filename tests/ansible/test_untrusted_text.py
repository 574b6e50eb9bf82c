"""Text from the cluster, a log, a chart or a state is never evaluated. Before 2.19, that is not the default."""

import json

import pytest

from lab import programs
from support import objects as o
from support import terraform_states as states
from support.helm_runs import own_chart
from support.playbooks import Playbooks, check
from support.viya_order import save_order

TRAP = "{{ 6000 + 7 * 191 }}"
SPRUNG = "7337"


@pytest.fixture(params=["oldest", "own"])
def playbooks(request, tmp_path, cluster):
    return Playbooks(tmp_path, cluster, request.param)


def passed_on(name):
    """As a playbook would: through a fact, a loop and a message."""
    return [
        {"ansible.builtin.set_fact": {"kept": f"{{{{ {name} }}}}"}},
        {"ansible.builtin.debug": {"msg": "{{ item }} {{ kept | to_json }}"}, "loop": ["{{ kept }}"]},
        check("'6000 + 7' in kept | to_json"),
    ]


@pytest.mark.parametrize(
    "where", ["in the controller's process", pytest.param("as a module", marks=pytest.mark.matrix)]
)
def test_in_results(playbooks, space, where):
    space.create("configmaps", o.config_map("found", text=TRAP))
    failing = o.job(exit_code=1)
    space.create("jobs", failing)
    space.kubectl("wait", "--for=condition=Failed", f"job/{failing['metadata']['name']}")
    for pod in space.names("pods"):
        status = space.get("pods", pod)["status"]
        status["containerStatuses"][0]["state"]["terminated"]["message"] = TRAP
        space.api.patch(f"{space.path('pods', pod)}/status", {"status": status})
    part = own_chart(playbooks.folder / "shop", json.dumps(o.config_map("of-chart")))
    (playbooks.folder / "shop/templates/NOTES.txt").write_text(f"{{{{ `{TRAP}` }}}}")
    playbooks.write("files/file.yaml", o.config_map("of-file", text=TRAP))
    playbooks.write(
        "templates/copy.j2", 'kind: ConfigMap\napiVersion: v1\nmetadata: {name: copy}\ndata: {text: "{{ text }}"}'
    )
    copy = {"convoy.k8s.k8s_batch_apply": {"template": "copy.j2"}, "vars": {"text": "{{ found.result.data.text }}"}}
    tasks = [
        {"convoy.k8s.k8s_batch_apply": {"definition": o.config_map("found", more="x")}, "register": "found"},
        *passed_on("found"),
        copy,
        {"convoy.k8s.k8s_batch_wait": {"kinds": ["Job"]}, "register": "failed", "ignore_errors": True},
        *passed_on("failed"),
        {"convoy.k8s.stack": {"name": "shop", "parts": [part, {"name": "file", "src": "file.yaml"}]}},
        {"convoy.k8s.stack_info": {}, "register": "info"},
        *passed_on("info"),
    ]
    variables = {"ansible_python_interpreter": playbooks.other_interpreter()} if where == "as a module" else {}
    defaults = {"group/convoy.k8s.k8s": {"namespace": space.name}}
    assert SPRUNG not in playbooks.play(tasks, "--diff", module_defaults=defaults, vars=variables).ok()
    assert [space.get("configmaps", name)["data"]["text"] for name in ("copy", "of-file")] == [TRAP] * 2


def test_in_lookups_filters_and_roles(playbooks, tmp_path):
    state = playbooks.write("terraform.tfstate", states.state("aws", rwx_filestore_path=f"/{TRAP}"))
    config = f"""
NAMESPACE: viya
DEPLOY: false
viya_method: apply
V4_CFG_INGRESS_FQDN: localhost
V4_CFG_INGRESS_TYPE: ingress
V4_CFG_POSTGRES_SERVERS: {{default: {{internal: true}}}}
own: !unsafe "{TRAP}"
V4_CFG_RWX_FILESTORE_DATA_PATH: "{{{{ V4_CFG_RWX_FILESTORE_PATH }}}}/{{{{ own }}}}/{{{{ ansible_env.TRAP }}}}"
V4_CFG_CR_USER: me
V4_CFG_CR_PASSWORD: "{{{{ password }}}}"
password: "[1,2]"
"""
    variables = {
        "CONFIG": str(playbooks.write("vars.yaml", config)),
        "TFSTATE": str(state),
        "DEPLOY_DIR": str(tmp_path / "site"),
    }
    variables |= {**save_order(tmp_path / "order"), "preflight_skip": ["inputs.fqdn", "eks", "host"]}
    playbooks.write(f"site/site-config/{TRAP}.txt", "")
    row = "[{'cadence': 'lts', 'version': '2027.03', 'min': '1.35', 'max': '1.36', 'sources': [lookup('env', 'TRAP')]}]"
    tasks = [
        {"ansible.builtin.include_role": {"name": "convoy.k8s.viya"}},
        *passed_on("preflight_result"),
        {"ansible.builtin.debug": {"var": "viya_result"}},
        *passed_on("[preflight_result | combine({'msg': preflight_result.findings | to_json})] | convoy.k8s._sum_up"),
        *passed_on(f"lookup('convoy.k8s.version_compat', 'lts 2027.03', table={row})"),
    ]
    assert SPRUNG not in playbooks.play(tasks, vars=variables, env={"TRAP": TRAP}).ok()
    built = " ".join((tmp_path / "site/site.yaml").read_text().split())
    assert (f"/{TRAP}/{TRAP}/{TRAP}" in built, f"/{SPRUNG}" in built) == (True, False)
    assert '"password": "[1,2]"' in (tmp_path / "site/site-config/cr_access.json").read_text()


@pytest.mark.matrix
def test_an_older_core_gets_one_sentence(tmp_path, cluster):
    programs.uv("venv", "--python", programs.python("3.9"), tmp_path / "old")
    programs.uv("pip", "install", "--python", tmp_path / "old/bin/python", "ansible-core==2.15.*")
    playbooks = Playbooks(tmp_path, cluster)
    play = playbooks.write(
        "play.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": [{"convoy.k8s.stack_info": {}}]}]
    )
    for target in (play, "convoy.k8s.status"):
        said = playbooks.command(tmp_path / "old/bin/ansible-playbook", target).error()
        assert ("convoy.k8s needs ansible-core 2.16 or later, and this is 2.15" in said, "Unexpected" in said) == (
            True,
            False,
        ), said
