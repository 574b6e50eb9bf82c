"""Stand-ins for SAS's deployment operator and for `sas-orchestration deploy`, written from their documented behaviour.

Both build the user's content against the stand-in assets of the stated release, and apply it with kubectl.
"""

import contextlib
import hashlib
import json
import subprocess
import tempfile
import time
from pathlib import Path

from lab.api import Refused

from . import cas_operator, provisioner
from .background import Controller
from .sas_operator import API_VERSION, CHECKSUM, SKEW
from .viya_order import BUILD, asset_files


def deploy(spec, namespace, env):
    """The messages of a failure, or none."""
    if spec["cadenceVersion"] < "2025":  # their kubectl is too old for the test cluster
        return SKEW
    bases = asset_files(spec["cadenceName"], spec["cadenceVersion"], spec.get("cadenceRelease") or BUILD)
    files = {f"sas-bases/{path}": data for path, data in bases.items()}
    files |= {path: text.encode() for path, text in spec["userContent"]["files"].items()}
    apply = [
        "kubectl",
        "apply",
        "--server-side",
        "--force-conflicts",
        "--validate=false",
        "-n",
        namespace,
        "-f",
        "site.yaml",
        "-l",
    ]
    commands = [
        ["kustomize", "build", "-o", "site.yaml"],
        [*apply, "sas.com/admin=cluster-api"],
        ["kubectl", "wait", "--for=condition=established", "crd", "-l", "sas.com/admin=cluster-api"],
        [*apply, "sas.com/admin notin (cluster-api, none)"],
    ]
    with tempfile.TemporaryDirectory() as folder:
        for path, data in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)
        for command in commands:
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
            if done.returncode and command is not commands[1]:  # there, kinds that are not served yet are normal
                return [f"Step failed: {done.stderr}"]
    return []


def _checksum(obj):
    return hashlib.sha256(json.dumps(obj["spec"], sort_keys=True).encode()).hexdigest()


def as_reconciled(obj):
    """A SASDeployment as the operator leaves it after a run that succeeded."""
    meta = {**obj["metadata"], "annotations": {CHECKSUM: _checksum(obj)}}
    return {**obj, "metadata": meta, "status": {"state": "SUCCEEDED"}}


class Operator(Controller):
    """It acts only while the operator's Deployment is available. `runs` counts its reconciles."""

    def __init__(self, api, env):
        self.api, self.env, self.runs = api, env, 0
        super().__init__()

    def reconcile(self):
        with contextlib.suppress(Refused):
            for obj in self.api.call("GET", f"/apis/{API_VERSION}/sasdeployments")["items"]:
                self._reconcile(obj)
        with contextlib.suppress(Refused):
            cas_operator.reconcile(self.api)
            provisioner.reconcile(self.api)

    def _reconcile(self, obj):
        meta, checksum = obj["metadata"], _checksum(obj)
        own = self.api.call("GET", "/apis/apps/v1/deployments?fieldSelector=metadata.name=sas-deployment-operator")
        running = any(deployment["status"].get("availableReplicas") for deployment in own["items"])
        if not running or meta.get("annotations", {}).get(CHECKSUM) == checksum:
            return
        self.runs += 1
        path = f"/apis/{API_VERSION}/namespaces/{meta['namespace']}/sasdeployments/{meta['name']}"
        self.api.patch(path, {"metadata": {"annotations": {CHECKSUM: checksum}}, "status": {"state": "PENDING"}})
        time.sleep(0.3)
        messages = deploy(obj["spec"], meta["namespace"], self.env)
        self.api.patch(path, {"status": {"state": "FAILED" if messages else "SUCCEEDED", "messages": messages}})
