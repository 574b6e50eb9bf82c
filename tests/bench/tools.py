"""The tools that are compared, each as a whole process."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from lab import Cluster, flow
from lab.environment import COLLECTIONS, environment_for
from lab.programs import CACHE, helm_3, helmfile, uv
from support.export import release

from . import manifests

LAST_RELEASE = "1.1"
KUBERNETES_CORE_FROM = "ansible==12.*"  # PyPI's package, which bundles kubernetes.core 6
# A small process in between starts the tool, since a child inherits its parent's peak memory.
_METER = """
import resource, subprocess, sys, time
start = time.time()
code = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(start, time.time(), used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(code)
"""


@dataclass
class Measure:
    seconds: float
    ended: float  # time.time()
    cpu: float
    megabytes: float  # the largest process of the tree
    cluster_cpu: float
    reads: int
    writes: int  # dry runs too


@contextlib.contextmanager
def on_fresh_cluster():
    with Cluster("simulated") as cluster, tempfile.TemporaryDirectory() as folder:
        yield Tools(cluster, Path(folder))


class Tools:
    """They act as a user under the server's flow control, whose counters give the numbers of requests."""

    def __init__(self, cluster, folder):
        self.cluster, self.folder = cluster, folder
        self._namespaces = 0
        self.env = environment_for(cluster)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env["ANSIBLE_COLLECTIONS_PATH"] = f"{COLLECTIONS}{os.pathsep}{_kubernetes_core()}"
        for name in ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "ANSIBLE_HOME", "TMPDIR"):
            self.env[name] = str(folder)
        flow.admit(cluster.api, "user")
        flow.route(cluster.api, "reads", "user", flow.READS)
        flow.route(cluster.api, "writes", "user", flow.WRITES)
        self.through(cluster.port)

    def new_namespace(self):
        self._namespaces += 1
        name = f"bench-{self._namespaces}"
        self.cluster.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        return name

    def save(self, objects):
        return manifests.save(objects, self.folder / "manifest.yaml")

    def through(self, port):
        path = self.folder / "kubeconfig"
        path.touch(0o600)
        config = self.cluster.config({"token": self.cluster.user_token}, server=f"https://127.0.0.1:{port}")
        path.write_text(json.dumps(config))
        self.env["KUBECONFIG"] = str(path)

    def convoy(self, manifest, namespace, **options):
        return self._play("convoy.k8s.k8s_batch_apply", src=str(manifest), namespace=namespace, **options)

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

    def released(self, manifest, namespace, **options):
        with self.with_last_release():
            return self.convoy(manifest, namespace, **options)

    def released_helm_batch(self, chart, names, namespace):
        with self.with_last_release():
            return self.helm_batch(chart, names, namespace)

    @contextlib.contextmanager
    def with_last_release(self):
        released, todays = self.folder / "released", self.env
        if not (released.exists() or release(LAST_RELEASE, released)):
            sys.exit(f"This copy lacks the git history with release {LAST_RELEASE}.")
        self.env = {**todays, "ANSIBLE_COLLECTIONS_PATH": str(released), "PYTHONPATH": ""}
        yield
        self.env = todays

    def start_up(self):
        """What any playbook pays."""
        return self._play("ansible.builtin.debug")

    def one_by_one(self, module, objects, namespace):
        return self._tasks([{module: {"definition": obj, "namespace": namespace, "wait": True}} for obj in objects])

    def helm_batch(self, chart, names, namespace):
        releases = [{"name": name, "chart": chart} for name in names]
        return self._play("convoy.k8s.helm_batch", releases=releases, namespace=namespace)

    def helmfile(self, chart, names, namespace):
        releases = [{"name": name, "namespace": namespace, "chart": chart, "wait": True} for name in names]
        path = self.folder / "helmfile.yaml"
        path.write_text(yaml.safe_dump({"releases": releases}))
        return self.measure([helmfile(), "sync", "--file", path])

    def stack(self, chart, parts, namespace):
        rows = [
            {"name": part["name"], "needs": part["needs"]}
            | (
                {"src": self._saved(part)}
                if "objects" in part
                else {"chart": chart, "values": {"delay": part["seconds"]}}
            )
            for part in parts
        ]
        return self._play("convoy.k8s.stack", name="bench", namespace=namespace, parts=rows, prune=True)

    def helmfile_and_kubectl(self, chart, parts, namespace):
        """A level at a time, which is how helmfile goes by `needs` too. Within one, the two run side by side."""
        releases = [
            {"name": part["name"], "namespace": namespace, "chart": chart, "wait": True}
            | {"labels": {"level": str(part["level"])}, "values": [{"delay": part["seconds"]}]}
            for part in parts
            if "objects" not in part
        ]
        (self.folder / "helmfile.yaml").write_text(yaml.safe_dump({"releases": releases}))
        lines = ["set -e"]
        for part in (part for part in parts if "objects" in part):
            workloads = " ".join(obj["metadata"]["name"] for obj in part["objects"] if obj["kind"] == "Deployment")
            lines += [
                f"{helmfile()} sync --selector level={part['level']} &",
                f"kubectl apply --server-side -n {namespace} -f {self._saved(part)}",
                f"kubectl rollout status -n {namespace} deployment {workloads}",
                "wait $!",
            ]
        return self.measure(["sh", "-c", "\n".join(lines)])

    def _saved(self, part):
        return str(manifests.save(part["objects"], self.folder / f"{part['name']}.yaml"))

    def kubernetes_core_helm(self, chart, names, namespace):
        self.env["PATH"] = f"{helm_3().parent}{os.pathsep}{self.env['PATH']}"  # it refuses Helm 4
        release = {"name": "{{ item }}", "chart_ref": chart, "release_namespace": namespace, "wait": True}
        try:
            return self._tasks([{"kubernetes.core.helm": release, "loop": names}])
        finally:
            self.env["PATH"] = self.env["PATH"].partition(os.pathsep)[2]

    def _play(self, module, **arguments):
        return self._tasks([{module: arguments}])

    def _tasks(self, tasks):
        play = self.folder / "play.yml"
        play.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
        return self.measure(["ansible-playbook", play])

    def measure(self, argv):
        self.settle()
        requests, cpu = self._requests(), self.cluster.cpu_seconds()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _METER, *map(str, argv)],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        cpu = self.cluster.cpu_seconds() - cpu
        if done.returncode:
            sys.exit(f"{argv[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        start, end, own_cpu, kilobytes = map(float, done.stdout.splitlines()[-1].split())
        counts = (after - before for before, after in zip(requests, self._requests(), strict=True))
        return Measure(end - start, end, own_cpu, kilobytes / 1024, cpu, *counts)

    def _requests(self):
        return [flow.count(self.cluster.api, name) for name in ("reads", "writes")]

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
        uv(
            "pip",
            "install",
            "--compile-bytecode",
            "--no-deps",
            "--python",
            sys.executable,
            "--target",
            target,
            KUBERNETES_CORE_FROM,
        )
    return target


def kubernetes_core_version():
    manifest = (_kubernetes_core() / "ansible_collections/kubernetes/core/MANIFEST.json").read_text()
    return re.search(r'"version": "(.*?)"', manifest)[1]
