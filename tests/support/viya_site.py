"""Variables for a Viya from the stand-in order, and the roles' steps called in this process."""

import contextlib
import datetime
import os
import sys
import tempfile
from pathlib import Path

import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._action.validation import validated
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.step import examine
from ansible_collections.convoy.k8s.plugins.plugin_utils._runs import Run, sum_up
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.reader import Sources, read_settings

from . import cas_operator, provisioner
from .tasks import Result
from .viya_order import REGISTRY_PASSWORD, save_order

EXTERNAL = {"internal": False, "fqdn": "localhost", "admin": "pgadmin", "password": 'it\'s "{{ odd }}" #$x'}

DOCKER = """#!{python}
import json, os, sys, yaml
sys.path.insert(0, {tests!r})
from support.sas_reconciler import deploy
print(json.dumps(sys.argv[1:]), file=open({calls!r}, "a"))
assert {password!r} in open(os.environ["DOCKER_CONFIG"] + "/config.json").read()
if sys.argv[1] == "run":
    data = next(a for a in sys.argv if a.startswith("--volume=")).removeprefix("--volume=").split(":")[0]
    spec = yaml.safe_load(open(data + "/sasdeployment.yaml"))["spec"]
    namespace = sys.argv[sys.argv.index("--namespace") + 1]
    messages = deploy(spec, namespace, {{**os.environ, "KUBECONFIG": data + "/kubeconfig"}})
    print(*(json.dumps({{"level": "error", "message": text}}) for text in messages), sep="\\n")
    sys.exit(bool(messages))
"""


class ViyaSite:
    def __init__(self, folder, env, space=None):
        self.folder, self.env, self.space = folder, {**env, "HOME": str(folder)}, space
        self.components, self._built = ["viya"], {}
        if space:
            space.controller(lambda: cas_operator.reconcile(space.api), every=0.7)
            space.controller(lambda: provisioner.reconcile(space.api), every=0.7)
        self.variables = {
            "NAMESPACE": space.name if space else "viya",
            "CLUSTER_NAME": "lab",
            "V4_CFG_INGRESS_TYPE": "ingress",
            "V4_CFG_INGRESS_FQDN": "localhost",
            "V4_CFG_POSTGRES_SERVERS": {"default": {"internal": True}},
            **save_order(folder / "order"),
        }
        self.deploy_dir = folder / "lab" / self.variables["NAMESPACE"]

    def order(self, **release):
        self.variables |= save_order(self.folder / "order", **release)
        return self

    def write(self, path, content):
        """Below the deploy folder."""
        target = self.deploy_dir / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(
            content
            if isinstance(content, bytes)
            else (content if isinstance(content, str) else yaml.safe_dump(content)).encode()
        )
        return str(target)

    def program(self, name, text):
        """A stand-in, first on the PATH."""
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        self._built = {}
        self.env["PATH"] = f"{path.parent}:{self.env['PATH']}"

    def deploy_with_docker(self):
        """Chooses sas-orchestration, and returns the file in which the stand-in docker notes its calls."""
        calls, tests = self.folder / "calls", str(Path(__file__).parents[1])
        self.program(
            "docker", DOCKER.format(python=sys.executable, tests=tests, calls=str(calls), password=REGISTRY_PASSWORD)
        )
        self.variables |= {"V4_DEPLOYMENT_OPERATOR_ENABLED": False, "KUBECONFIG": str(self.space.cluster.kubeconfig)}
        return calls

    def settings(self, scratch=None, **overrides):
        variables = {**self.variables, **overrides}
        if self.space:
            variables.setdefault("KUBECONFIG", yaml.safe_dump(self.space.gateway.kubeconfig))
            if not scratch:
                self.space.gateway.requests.clear()
        return read_settings(Sources(self.env, variables, scratch=Path(scratch or os.devnull)), self.components)

    def examine(self, today=None, **overrides):
        with self._play() as scratch:
            return examine(Run(self.settings(scratch, **overrides), validated), today or datetime.date.today())

    @contextlib.contextmanager
    def _play(self):
        """Gives its scratch folder. A play keeps kustomize's output there by its input, and here a whole test does."""
        if self.space:
            self.space.gateway.requests.clear()
        with tempfile.TemporaryDirectory() as scratch:
            for name, built in self._built.items():
                Path(scratch, name).write_bytes(built)
            yield scratch
            self._built = {path.name: path.read_bytes() for path in Path(scratch).glob("built-*")}

    def verdict(self, check, **overrides):
        """The worst level of that check, and all that it said."""
        found = [f for f in self.examine(**overrides).as_data()["findings"] if f["id"] == check]
        return found[0]["level"], " ".join(f"{f['message']} {f['fix']}" for f in found)

    def perform(self, steps, check=False, diff=False, **overrides):
        """As one play: a step, or a role's steps by name, each with settings of its own until one fails."""
        results, self.told = [], []
        with self._play() as scratch:
            for step in steps.values() if isinstance(steps, dict) else [steps]:
                results.append(
                    Run(self.settings(scratch, **overrides), validated, check, diff, self.told.append).perform(step)
                )
                if results[-1].get("failed"):
                    break
        warnings = list(dict.fromkeys(warning for result in results for warning in result["warnings"]))
        return Result({**(sum_up(results) if isinstance(steps, dict) else results[0]), "warnings": warnings})
