"""The collection as users get it: installed outside the checkout, with no network but loopback."""

import json
import shutil

import pytest
import yaml

from support import charts, manual
from support import objects as o
from support.export import export
from support.playbooks import Playbooks, check
from support.shared import ROOT
from support.stage import stage

SHIPPED = {"CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md", "bindep.txt", "requirements.txt"}
FOLDERS = {"changelogs", "docs", "meta", "playbooks", "plugins", "roles"}


def install(playbooks, source):
    folder = playbooks.folder
    playbooks.env |= {
        "ANSIBLE_COLLECTIONS_PATH": str(folder / "installed"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        "PYTHONPATH": "",
    }
    if source == "tarball":  # of the checkout itself, with its environments and caches
        playbooks.command("ansible-galaxy", "collection", "build", ROOT).ok()
    [name] = folder.glob("*.tar.gz") if source == "tarball" else [f"git+file://{export(folder / 'repository')}"]
    playbooks.command("ansible-galaxy", "collection", "install", "--offline", name).ok()
    return folder / "installed/ansible_collections/convoy/k8s"


@pytest.mark.timeout(900)  # some thirty playbooks
@pytest.mark.parametrize("source", ["tarball", "git"])
def test_install_is_small_and_runs_the_commands_of_the_manual(space, moto, tmp_path, source):
    """All that is SAS's, the charts and AWS are stand-ins, and the node is simulated."""
    playbooks = Playbooks(tmp_path, space.cluster)
    installed = install(playbooks, source)
    assert {path.name for path in installed.iterdir()} == SHIPPED | FOLDERS
    assert sum(path.stat().st_size for path in installed.rglob("*") if path.is_file()) < 3_000_000

    shutil.copytree(ROOT / "demo/manifests", tmp_path / "manifests")
    charts.save_chart(tmp_path / "charts/app")
    for task in manual.blocks("yaml", "README"):  # manifests, and a stack
        assert ["changed=1" in playbooks.play(task).ok() for _ in range(2)] == [True, False]

    for name in ("vars.yaml", "demo/viya.yaml", "sites/prod.yaml", "sites/dev.yaml"):  # all are one Viya
        playbooks.write(name, (ROOT / "demo/viya.yaml").read_text())
    for name in ("kubeconfig", "sites/prod.kubeconfig", "sites/dev.kubeconfig"):
        playbooks.write(name, space.cluster.config())
    for name, text in manual.files("fleet").items():
        playbooks.write(name, text)
    playbooks.write("terraform.tfstate", {"outputs": {"cluster_name": {"value": "lab"}}})
    playbooks.write("terraform.tfvars", 'prefix = "viya"\n')
    commands = [argv for argv in manual.commands(("ansible ", "ansible-playbook ")) if "-e eks_" not in " ".join(argv)]
    commands = [argv for argv in commands if not argv[1].endswith(".yml")]  # the walk-throughs have tests of their own
    assert {argv[1] for argv in commands} >= {f"convoy.k8s.{path.stem}" for path in installed.glob("playbooks/*")}
    commands.append(["ansible-playbook", "-i", "inventory.yml", "evening.yml", "--limit", "prod"])
    commands.sort(key=lambda argv: "uninstall" in " ".join(argv))
    if source == "git":  # the same files as in the tarball, so the README's and the removal are enough
        commands = [
            argv
            for argv in commands
            if argv in manual.commands("ansible", "README") or "viya,baseline,uninstall" in argv
        ]
    with stage(space.api, playbooks.env) as variables:
        for argv in commands:
            done = playbooks.command(*argv, env={**variables, "AWS_ENDPOINT_URL": moto})
            if argv[1] == "convoy.k8s.remove_ingress_nginx":  # this site has not moved
                assert "Stage 1 is not done" in done.error()
            elif "status_fail_on" in " ".join(argv):
                assert "has failed on backups." in done.error()  # the stand-in's CronJob is suspended
            else:
                done.ok()
    assert {"viya", "ingress-nginx"} & set(space.names("namespaces")) == set()


def test_bytecode_is_kept_and_an_edit_still_counts(playbooks):
    """Ansible by itself keeps none of a collection's packages."""
    words = install(playbooks, "tarball") / "plugins/module_utils/_base/words.py"
    tasks, env = [{"convoy.k8s.k8s_batch_apply": {"namespce": "x"}}], {"PYTHONDONTWRITEBYTECODE": ""}
    assert "Did you mean namespace?" in playbooks.play(tasks, env=env).error()
    assert list(words.parent.glob("__pycache__/words.*.pyc"))
    words.write_text(words.read_text().replace("Did you mean", "Perhaps"))
    assert "Perhaps namespace?" in playbooks.play(tasks, env=env).error()


def test_execution_environment(playbooks):
    installed = install(playbooks, "tarball")
    output = playbooks.command("ansible-builder", "introspect", installed.parents[2]).ok()
    found = yaml.safe_load(output[output.index("---") :])
    wanted = set((ROOT / "requirements.txt").read_text().split()) - {"PyYAML>=5.4"}  # it comes with ansible-core
    assert {line.split()[0] for line in found["python"]} >= wanted
    assert {line.split()[0] for line in found["system"]} == {"openssh-client", "openssh-clients"}

    for name, text in {**manual.files("installing"), "bin/helm": "", "bin/kustomize": ""}.items():
        playbooks.write(name, text)
    playbooks.command("ansible-builder", "create").ok()
    assert list(playbooks.folder.glob("context/_build/*/convoy-k8s-*.tar.gz"))


def without(playbooks, *modules):
    path = playbooks.write("hidden/sitecustomize.py", f"import sys\nsys.modules.update(dict.fromkeys({modules!r}))\n")
    return {"PYTHONPATH": str(path.parent)}


def test_controller_with_nothing_but_ansible_is_told_what_to_install(playbooks):
    tasks = [
        check("lookup('convoy.k8s.version_compat', 'lts 2023.03').max == '1.25'"),
        {"convoy.k8s.k8s_batch_apply": {"definition": o.config_map()}, "ignore_errors": True},
        {"convoy.k8s.helm_batch": {"releases": []}, "ignore_errors": True},
        {"ansible.builtin.include_role": {"name": "convoy.k8s.preflight"}},
    ]
    output = playbooks.play(tasks, env=without(playbooks, "urllib3", "kubernetes", "jmespath", "boto3", "hcl2")).error()
    advice = f"{playbooks.python} -m pip install urllib3"
    assert sum(line.startswith("fatal") and advice in line for line in output.splitlines()) == 3, output


def test_library_of_one_feature_is_named_when_that_is_used(playbooks, space):
    apply = {"definition": o.config_map(), "namespace": space.name}
    provider = space.cluster.config({"auth-provider": {"name": "oidc"}})
    tfvars = str(playbooks.write("terraform.tfvars", 'prefix = "viya"\n'))
    needs = {
        "jmespath": {"convoy.k8s.k8s_batch_apply": {**apply, "wait_rules": [{"kind": "Pod", "ready": "a"}]}},
        "kubernetes": {"convoy.k8s.k8s_batch_apply": {**apply, "kubeconfig": provider}},
        "PySocks": {"convoy.k8s.k8s_batch_apply": {**apply, "proxy": "socks5://127.0.0.1:9"}},
        "'python-hcl2>=8'": {"convoy.k8s.eks_network_info": {"tfvars": tfvars}},
    }
    tasks = [{"convoy.k8s.k8s_batch_apply": apply}, *({**task, "ignore_errors": True} for task in needs.values())]
    output = playbooks.play(tasks, env=without(playbooks, "kubernetes", "jmespath", "socks", "hcl2")).ok()
    assert [name for name in needs if json.dumps(f"{playbooks.python} -m pip install {name}")[1:] not in output] == []
