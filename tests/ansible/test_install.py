"""The built collection, installed offline outside the checkout."""

from support import objects as o
from support.shared import ROOT
from support.viya_order import save_order

SHIPPED = {"FILES.json", "LICENSE", "MANIFEST.json", "README.md", "requirements.txt"}
FOLDERS = {"changelogs", "docs", "meta", "playbooks", "plugins", "roles"}


def test_tarball_is_small_and_runs(playbooks, space):
    folder = playbooks.folder
    playbooks.env |= {
        "ANSIBLE_COLLECTIONS_PATH": str(folder / "installed"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        "PYTHONPATH": "",
    }
    playbooks.command("ansible-galaxy", "collection", "build", ROOT).ok()
    playbooks.command("ansible-galaxy", "collection", "install", "--offline", *folder.glob("*.tar.gz")).ok()
    installed = folder / "installed/ansible_collections/convoy/k8s"
    assert {path.name for path in installed.iterdir()} == SHIPPED | FOLDERS
    assert sum(path.stat().st_size for path in installed.rglob("*") if path.is_file()) < 3_000_000

    playbooks.play([{"convoy.k8s.k8s_batch_apply": {"definition": o.config_map("m"), "namespace": space.name}}]).ok()
    assert "m" in space.names("configmaps")
    variables = {
        **save_order(folder / "order"),
        "DEPLOY": False,
        "DEPLOY_DIR": str(folder / "deploy"),
        "NAMESPACE": "viya",
        "V4_CFG_INGRESS_FQDN": "localhost",
        "V4_CFG_POSTGRES_SERVERS": {"default": {"internal": True}},
        "preflight_skip": ["inputs.warehouse"],
    }
    config = playbooks.write("vars.yaml", variables)
    playbooks.command("ansible-playbook", "convoy.k8s.deploy", "--tags=viya,install", f"-eCONFIG={config}").ok()
    assert (folder / "deploy/sasdeployment.yaml").exists()
