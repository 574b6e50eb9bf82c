"""The manual's examples. Its commands run in test_install.py and eks/test_eks.py. The node is simulated."""

import shutil
import socket

import yaml

from ansible_collections.convoy.k8s.plugins.module_utils._translate.releases import releases_of
from ansible_collections.convoy.k8s.plugins.module_utils._translate.specs import APPLY_SPEC
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.facts import BaselineFacts
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.plan import plan_for
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.reader import Sources, read_settings
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.table import SETTINGS
from lab import Cluster
from support import charts, manual
from support import objects as o
from support.export import export
from support.playbooks import Playbooks, check
from support.shared import ROOT
from support.viya_order import save_order

EXAMPLES = [yaml.safe_load(block) for block in manual.blocks("yaml") if not block.startswith("# ")]
TASKS = [task for example in EXAMPLES if isinstance(example, list) for task in example]
OPTIONS = [example for example in EXAMPLES if isinstance(example, dict) and set(example) <= set(APPLY_SPEC)]
VARIABLES = [example for example in EXAMPLES if isinstance(example, dict) and set(example) <= set(SETTINGS)]


def test_no_example_is_left_out():
    assert [e for e in EXAMPLES if not isinstance(e, list) and e not in (*OPTIONS, *VARIABLES)] == []
    with_files = [name for name in map(manual.name_of, manual.PAGES) if manual.files(name)]
    assert with_files == [
        "deploying",
        "fleet",
        "installing",
        "many-clusters",
        "stacks",
        "steps",
        "testing-playbooks",
        "viya",
    ]


def test_tasks_and_options(cluster, tmp_path):
    shutil.copytree(ROOT / "demo/manifests", tmp_path / "manifests")
    charts.save_chart(tmp_path / "files/charts/app")
    with_options = [{"convoy.k8s.k8s_batch_apply": {"src": "manifests/", **options}} for options in OPTIONS]
    assert "Update Viya to" in Playbooks(tmp_path, cluster).play([*TASKS, *with_options]).ok()


def test_variables(tmp_path, monkeypatch):
    """They name hosts and charts that are out of reach, so they are read and planned, not installed."""
    monkeypatch.chdir(tmp_path)
    for variables in VARIABLES:
        for name in (name for name in variables if SETTINGS[name].type == "path"):
            (tmp_path / variables[name]).parent.mkdir(exist_ok=True)
            (tmp_path / variables[name]).touch()
        settings = read_settings(Sources({"HOME": str(tmp_path)}, variables), ["baseline"])
        assert settings.findings == ()
        releases = releases_of({"releases": plan_for(settings, BaselineFacts(34)).releases}, {})
        assert len(releases) == 1 + len(variables.get("baseline_extra_releases", ()))


def test_molecule_scenario(cluster, tmp_path):
    playbooks = Playbooks(tmp_path, cluster, "own")  # the core that molecule is installed with
    shutil.copytree(ROOT / "demo/manifests", tmp_path / "manifests")
    for name, text in {**manual.files("testing-playbooks"), "test.kubeconfig": cluster.config()}.items():
        playbooks.write(name, text)
    [argv] = manual.commands("molecule", "testing-playbooks")
    playbooks.command(*argv, env={"KUBECONFIG": "/missing"}).ok()
    assert cluster.api.get("/api/v1/namespaces/shop") is None


def test_fleet_in_which_one_cluster_never_answers(cluster, tmp_path):
    playbooks = Playbooks(tmp_path, cluster)
    shutil.copytree(ROOT / "demo/manifests", tmp_path / "manifests")
    with Cluster("simulated") as second, socket.create_server(("127.0.0.1", 0)) as silent:
        dead = second.config(server=f"https://127.0.0.1:{silent.getsockname()[1]}")
        configs = {
            "east.kubeconfig": dead,
            "west.kubeconfig": cluster.config(),
            "south.kubeconfig": second.config(),
        }
        for name, text in {**manual.files("many-clusters"), **configs}.items():
            playbooks.write(name, text)
        output = playbooks.command("ansible-playbook", "-i", "clusters.yml", "fleet.yml").error()
    assert [
        text for text in ("changed: [west]", "changed: [south]", "fatal: [east]", "Cannot reach") if text not in output
    ] == []


def test_each_added_row_is_the_whole_change(space, playbooks, tmp_path):
    copy = export(tmp_path / "own/ansible_collections/convoy/k8s", without=["collections", "tests"])
    for block in manual.blocks("diff", "extending"):
        head, *lines = block.splitlines(keepends=True)
        path, kept = copy / head.split()[1], "".join(line[1:] for line in lines if line[0] == " ")
        assert path.read_text().count(kept) == 1, block
        path.write_text(path.read_text().replace(kept, "".join(line[1:] for line in lines)))

    space.apply(o.crd("example.com", "Mirror"), o.obj("example.com/v1", "Mirror", "m")).ok()  # ready, without the rule
    variables = {
        **save_order(tmp_path / "order"),
        "DEPLOY": False,
        "DEPLOY_DIR": str(tmp_path / "deploy"),
        "NAMESPACE": "viya",
        "V4_CFG_INGRESS_FQDN": "localhost",
        "V4_CFG_POSTGRES_SERVERS": {"default": {"internal": True}},
        "V4_CFG_HA_ENABLED": True,
    }
    mirror = {"definition": o.obj("example.com/v1", "Mirror", "m"), "namespace": space.name, "wait_timeout": 4}
    tasks = [
        {"convoy.k8s.k8s_batch_apply": mirror, "register": "mirror", "ignore_errors": True},
        check("mirror is failed and 'no controller has reported' in mirror.msg"),
        check("lookup('convoy.k8s.version_compat', 'lts 2031.03', kubernetes='1.48').supported"),
        {"ansible.builtin.include_role": {"name": "convoy.k8s.viya"}},
        {
            "ansible.builtin.include_role": {"name": "convoy.k8s.preflight"},
            "vars": {"preflight_components": ["baseline"]},
        },
        check("(preflight_result.findings | items2dict('id', 'level'))['cluster.spare_node'] == 'warn'"),
    ]
    playbooks.play(tasks, vars=variables, env={"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "own")}).ok()
    assert "ha-note.yaml" in (tmp_path / "deploy/kustomization.yaml").read_text()
