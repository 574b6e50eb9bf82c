"""`viya_method: orchestration` through the real podman and a real registry. Only the image is a stand-in."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils import _viya_steps as steps
from lab import client_programs, image, registry
from lab.podman import Podman, why_no_podman
from support import objects as o
from support.viya_order import IMAGES

pytestmark = pytest.mark.skipif(bool(why_no_podman()), reason=str(why_no_podman()))

ENTRY_POINT = Path(__file__).parents[1] / "support/sas_orchestration.sh"


@pytest.fixture
def podman(viya, tmp_path):
    loader = re.search(r"/\S*/ld-\S+", subprocess.check_output(["ldd", "/bin/sh"], text=True))[0]
    files = {
        loader[1:]: Path(loader),  # kubectl needs it, though no library
        "bin/kubectl": client_programs() / "kubectl",
        "bin/sas-orchestration": ENTRY_POINT,
        "assets.tgz": Path(viya.variables["V4_CFG_DEPLOYMENT_ASSETS"]),  # the real one asks SAS's warehouse
    }
    parts = image.parts({name: path.read_bytes() for name, path in files.items()}, Entrypoint=["sas-orchestration"])
    with registry.with_login(tmp_path / "registry") as (address, user, password):
        registry.push(address, IMAGES["sas-orchestration"], *parts, login=f"{user}:{password}")
        podman = Podman(tmp_path / "podman", address)
        viya.env["PATH"] = f"{podman.program.parent}{os.pathsep}{client_programs()}"  # a docker would be preferred
        viya.variables |= {
            "viya_method": "orchestration",
            "viya_wait_timeout": 240,
            "KUBECONFIG": str(viya.space.cluster.kubeconfig),
            "V4_CFG_CR_URL": f"http://{address}",
            "V4_CFG_CR_USER": user,
            "V4_CFG_CR_PASSWORD": password,
        }
        yield podman
        podman("rm", "--all", "--force")
        podman("rmi", "--all", "--force")


def arguments_of_last_run(space):
    return space.api.get(f"/api/v1/namespaces/{space.name}")["metadata"]["annotations"]["lab/arguments"]


def test_pulls_with_the_login_names_a_failure_runs_once_and_leaves_nothing(viya, podman):
    refused = viya.perform(steps.INSTALL, V4_CFG_CR_PASSWORD="canary-wrong")
    assert ("Pulling 127.0.0.1:" in refused.error(), "authentication required" in refused.msg) == (True, True)
    assert ("canary" in refused.all_text, podman.starts()) == (False, 0)

    viya.write("site-config/mine/a.yaml", o.config_map("Not_A_Name"))
    message = viya.perform(steps.INSTALL, viya_rehearse=False).error()
    assert ('Invalid value: "Not_A_Name"' in message, "harmless" in message) == (True, False), message
    assert (podman.starts(), podman.containers()) == (1, [])

    viya.write("site-config/mine/a.yaml", o.config_map("mine"))
    assert [viya.perform(steps.INSTALL).ok().changed for _ in range(2)] == [True, False]
    assert (podman.starts(), podman.containers(), "mine" in viya.space.names("configmaps")) == (2, [], True)
    assert arguments_of_last_run(viya.space).endswith("--sas-deployment-cr /data/sasdeployment.yaml")
    logins = [*viya.folder.rglob("auth.json"), *viya.folder.rglob(".docker")]  # in HOME, or in podman's /run
    assert logins == []


def test_below_the_line_deploys_the_deploy_folder(viya, podman):
    viya.variables |= {"V4_CFG_BELOW_THE_LINE": True, "V4_CFG_REPOSITORY_WAREHOUSE": "http://127.0.0.1:9"}
    viya.write("site-config/mine/a.yaml", o.config_map("mine"))
    assert [viya.perform(steps.INSTALL).ok().changed for _ in range(2)] == [True, False]
    assert arguments_of_last_run(viya.space).endswith(
        "--user-content /src --local-deployment-assets --repository-warehouse http://127.0.0.1:9"
    )
    assert (podman.starts(), podman.containers(), "mine" in viya.space.names("configmaps")) == (1, [], True)
