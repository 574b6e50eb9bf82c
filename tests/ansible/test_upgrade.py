"""A site that an earlier release has installed, with its own code, is left as it is by today's."""

import shutil

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.module_utils._translate.specs import APPLY_SPEC
from support import charts, manual
from support import objects as o
from support.export import RELEASES, release
from support.playbooks import Playbooks
from support.shared import ROOT
from support.stage import stage


@pytest.mark.parametrize("version", RELEASES)
def test_same_play_changes_and_restarts_nothing(version, space, tmp_path):
    if not (released := release(version, tmp_path / "released")):
        pytest.skip(f"this copy lacks the git history with release {version}")
    playbooks = Playbooks(tmp_path, space.cluster, "own")
    shutil.copy(ROOT / "demo/viya.yaml", tmp_path / "vars.yaml")
    account = {**o.account("puller"), "imagePullSecrets": [{"name": "ours"}]}
    shop = {
        "definition": [account, o.config_map(), o.deployment(envFrom=[{"configMapRef": {"name": "settings"}}])],
        "namespace": space.name,
    }
    shop |= {"restart_on_change": True} if version == "1.1" else {}
    chart = {"name": "app", "namespace": space.name, "chart": charts.save_chart(tmp_path / "chart")}
    shop |= {"apply": True, "apply_set": "shop", "prune": True}
    tasks = [
        {"convoy.k8s.k8s_batch_apply": shop},
        {"convoy.k8s.helm_batch": {"releases": [chart]}},
        {"ansible.builtin.include_role": {"name": "convoy.k8s.baseline"}},
        {"ansible.builtin.include_role": {"name": "convoy.k8s.viya"}},
    ]

    def pods():
        return {
            pod["metadata"]["uid"]
            for pod in space.api.get("/api/v1/pods")["items"]
            if pod["spec"]["restartPolicy"] == "Always"
        }

    def data():
        """Helm's records too."""
        found = [*space.api.get("/api/v1/secrets")["items"], *space.list("configmaps")]
        return {obj["metadata"]["uid"]: obj.get("data") for obj in found}

    with stage(space.api, playbooks.env) as staged:
        old = {**staged, "ANSIBLE_COLLECTIONS_PATH": str(released), "PYTHONPATH": ""}
        old["HELM_REPOSITORY_CONFIG"] = str(tmp_path / "none.yaml")  # 1.0 fails in a Helm home with a repository
        first = playbooks.play(tasks, "-eCONFIG=vars.yaml", env=old).ok()
        assert ("Install or remove Viya" in first) is (version == "1.0")  # a task that only 1.0 has
        injected = {"imagePullSecrets": [{"name": "ours"}, {"name": "injected"}]}
        space.patch("serviceaccounts", "puller", injected, "injector")
        before, drawn = pods(), data()
        assert "changed=0" in playbooks.play(tasks, "-eCONFIG=vars.yaml", env=staged).ok()
    assert (pods(), len(before) > 5) == (before, True)
    assert space.get("serviceaccounts", "puller")["imagePullSecrets"] == injected["imagePullSecrets"]
    assert drawn.items() <= data().items()

    playbooks.play([{"convoy.k8s.k8s_batch_apply": {**shop, "definition": [account]}}]).ok()
    assert (space.get("configmaps", "settings"), space.names("deployments")) == (None, ["app"])


@pytest.mark.matrix
def test_the_playbooks_of_the_last_manual_run_unchanged(cluster, tmp_path):
    if not (released := release("1.1", tmp_path / "released")):
        pytest.skip("this copy lacks the git history with release 1.1")
    root, playbooks = released / "ansible_collections/convoy/k8s", Playbooks(tmp_path, cluster)
    pages = {
        page.stem: manual.blocks_in(page.read_text(), "yaml")
        for page in (root / "README.md", *sorted(root.glob("docs/*.md")))
    }
    examples = [yaml.safe_load(block) for blocks in pages.values() for block in blocks if not block.startswith("# ")]
    tasks = [task for example in examples if isinstance(example, list) for task in example]
    options = [one for one in examples if isinstance(one, dict) and set(one) <= set(APPLY_SPEC)]
    shutil.copytree(root / "demo/manifests", tmp_path / "manifests")
    charts.save_chart(tmp_path / "files/charts/app")
    playbooks.play([*tasks, *({"convoy.k8s.k8s_batch_apply": {"src": "manifests/", **one}} for one in options)]).ok()

    for page in ("testing-playbooks", "many-clusters", "steps", "deploying"):
        for block in (block for block in pages[page] if block.startswith("# ")):
            playbooks.write(f"{'store/' * (page == 'deploying')}{block.split()[1]}", block)
    for name in ("east", "west", "south"):
        playbooks.write(f"{name}.kubeconfig", cluster.config())
    shutil.copy(root / "demo/viya.yaml", tmp_path / "vars.yaml")
    with stage(cluster.api, playbooks.env) as staged:
        own = ["own.yml", "-epreflight_waive=cluster"]  # this cluster has no baseline
        for arguments in (["site.yml"], ["-i", "clusters.yml", "fleet.yml"], ["store/deploy.yml"], own):
            playbooks.command("ansible-playbook", *arguments, env=staged).ok()
