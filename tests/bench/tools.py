"""The tools that are compared, each as a whole process."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from lab.environment import COLLECTIONS, environment_for
from lab.programs import CACHE

KUBERNETES_CORE_FROM = "ansible==12.*"  # PyPI's package, which bundles kubernetes.core 6


@dataclass
class Measure:
    seconds: float
    megabytes: float  # the largest process of the tree
    ended: float  # time.time()


class Tools:
    def __init__(self, cluster, folder):
        self.cluster, self.folder = cluster, folder
        self.env = environment_for(cluster)
        self.env["ANSIBLE_COLLECTIONS_PATH"] = f"{COLLECTIONS}{os.pathsep}{_kubernetes_core()}"
        for name in ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "ANSIBLE_HOME", "TMPDIR"):
            self.env[name] = str(folder)

    def through(self, port):
        self.use(self.cluster.config(server=f"https://127.0.0.1:{port}"))

    def use(self, kubeconfig):
        path = self.folder / "kubeconfig"
        path.touch(0o600)
        path.write_text(json.dumps(kubeconfig))
        self.env["KUBECONFIG"] = str(path)

    def convoy(self, manifest, namespace):
        return self._play("convoy.k8s.k8s_batch_apply", src=str(manifest), namespace=namespace)

    def kubernetes_core(self, manifest, namespace):
        return self._play("kubernetes.core.k8s", src=str(manifest), namespace=namespace, wait=True)

    def kubectl(self, manifest, namespace):
        return self.measure(["kubectl", "apply", "--server-side", "-n", namespace, "-f", manifest])

    def helm(self, manifest, namespace):
        chart = self.folder / "chart"
        (chart / "templates").mkdir(parents=True, exist_ok=True)
        (chart / "Chart.yaml").write_text("apiVersion: v2\nname: bench\nversion: 1.0.0\n")
        shutil.copy(manifest, chart / "templates/all.yaml")
        return self.measure(["helm", "upgrade", "--install", "--wait", "-n", namespace, "bench", chart])

    def _play(self, module, **arguments):
        play = self.folder / "play.yml"
        play.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [{module: arguments}]}]))
        return self.measure(["ansible-playbook", play])

    def measure(self, argv):
        """A small process in between starts the tool, since a child inherits its parent's peak memory."""
        meter = (
            "import resource, subprocess, sys, time; start = time.time(); code = subprocess.call(sys.argv[1:]); "
            "print(start, time.time(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
        )
        done = subprocess.run(
            [sys.executable, "-S", "-c", meter, *map(str, argv)],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{argv[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        start, end, kilobytes = map(float, done.stdout.splitlines()[-1].split())
        return Measure(end - start, kilobytes / 1024, end)

    def settle(self):
        """Wait until the controllers have finished with the last run, so that the next does not pay for it."""
        last = None
        for _ in range(120):
            version = int(self.cluster.api.get("/api/v1/namespaces?limit=1")["metadata"]["resourceVersion"])
            if last is not None and version - last < 3:
                return
            last = version
            time.sleep(0.4)


def _kubernetes_core():
    target = CACHE / "kubernetes-core"
    if not (target / "ansible_collections/kubernetes/core").exists():
        uv = shutil.which("uv") or Path(__file__).parents[2] / ".tools/bin/uv"
        install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", target]
        subprocess.run([uv, *install, KUBERNETES_CORE_FROM], check=True)
    return target


def kubernetes_core_version():
    manifest = (_kubernetes_core() / "ansible_collections/kubernetes/core/MANIFEST.json").read_text()
    return re.search(r'"version": "(.*?)"', manifest)[1]
