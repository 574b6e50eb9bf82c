"""One test's own namespace."""

import contextlib
import json
import secrets
import subprocess
import threading

from lab.api import Refused
from lab.environment import environment_for

from . import tasks
from .gateway import Gateway

GROUP_VERSIONS = {
    "apps/v1": ["deployments", "statefulsets", "daemonsets", "replicasets"],
    "batch/v1": ["jobs", "cronjobs"],
    "coordination.k8s.io/v1": ["leases"],
    "autoscaling/v2": ["horizontalpodautoscalers"],
    "rbac.authorization.k8s.io/v1": ["roles", "rolebindings", "clusterroles"],
    "apiextensions.k8s.io/v1": ["customresourcedefinitions"],
    "admissionregistration.k8s.io/v1": ["validatingwebhookconfigurations"],
    "apiregistration.k8s.io/v1": ["apiservices"],
    "orchestration.sas.com/v1alpha1": ["sasdeployments"],
    "storage.k8s.io/v1": ["storageclasses"],
    "networking.k8s.io/v1": ["ingresses", "ingressclasses", "networkpolicies"],
}
CLUSTER_SCOPED = {
    *(
        "namespaces",
        "nodes",
        "storageclasses",
        "ingressclasses",
        "persistentvolumes",
        "clusterroles",
        "customresourcedefinitions",
    ),
    *("validatingwebhookconfigurations", "apiservices"),
}


class Space:
    """Tasks go through a gateway that records their requests. The helpers go straight to the server."""

    def __init__(self, cluster):
        self.cluster, self.api = cluster, cluster.api
        self.name = f"t{secrets.token_hex(4)}"
        self.group = f"{self.name}.example.com"
        self.gateway = Gateway(cluster)
        self.stopping = threading.Event()
        self._threads, self._errors = [], []
        self.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})

    def close(self):
        self.stopping.set()
        for thread in self._threads:
            thread.join(10)
        self.gateway.close()
        if self._errors:
            raise self._errors[0]

    def apply(self, *documents, **params):
        with self.gateway.one_task() as kubeconfig:
            return tasks.apply(*documents, **{"kubeconfig": kubeconfig, "namespace": self.name, **params})

    def wait(self, *documents, **params):
        with self.gateway.one_task() as kubeconfig:
            return tasks.wait(*documents, **{"kubeconfig": kubeconfig, "namespace": self.name, **params})

    @property
    def writes(self):
        """Those of the last task."""
        return self.gateway.writes

    def path(self, plural, name=""):
        version = next((version for version, plurals in GROUP_VERSIONS.items() if plural in plurals), None)
        root = f"/apis/{self.group}/v1" if plural == "widgets" else f"/apis/{version}" if version else "/api/v1"
        scope = "" if plural in CLUSTER_SCOPED else f"/namespaces/{self.name}"
        return f"{root}{scope}/{plural}/{name}".rstrip("/")

    def get(self, plural, name):
        return self.api.get(self.path(plural, name))

    def list(self, plural):
        return self.api.get(self.path(plural))["items"]

    def names(self, plural):
        return sorted({obj["metadata"]["name"] for obj in self.list(plural)} - {"kube-root-ca.crt", "default"})

    def runs_again(self):
        """Whether a container is ready after a restart."""
        statuses = (status for pod in self.list("pods") for status in pod["status"].get("containerStatuses", []))
        return any(status["restartCount"] and status["ready"] for status in statuses)

    def create(self, plural, obj, manager="someone"):
        return self.api.call("POST", f"{self.path(plural)}?fieldManager={manager}", obj)

    def patch(self, plural, name, body, manager="someone", kind="merge"):
        force = "&force=true" if kind == "apply" else ""
        return self.api.patch(f"{self.path(plural, name)}?fieldManager={manager}{force}", body, kind)

    def delete(self, plural, name):
        self.api.call("DELETE", self.path(plural, name))

    def kubectl(self, *arguments, manifest=None):
        done = subprocess.run(
            ["kubectl", "--namespace", self.name, *arguments],
            input=manifest and json.dumps(manifest),
            env=environment_for(self.cluster),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def user_with(self, *rules):
        """Options that impersonate a user who has just these (resources, verbs) in the namespace."""
        name = f"user-{secrets.token_hex(3)}"
        listed = [{"apiGroups": ["*"], "resources": what.split(), "verbs": verbs.split()} for what, verbs in rules]
        self.create("roles", {"metadata": {"name": name}, "rules": listed})
        binding = {"roleRef": {"kind": "Role", "name": name}, "subjects": [{"kind": "User", "name": name}]}
        self.create("rolebindings", {"metadata": {"name": name}, **binding})
        return {"impersonate_user": name}

    def meanwhile(self, action):
        """Run something beside the test. An error in it fails the test."""

        def run():
            try:
                action()
            except Exception as error:
                if not self.stopping.is_set():
                    self._errors.append(error)

        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def controller(self, reconcile, every=0.1):
        """A stand-in controller: calls `reconcile` until the test ends."""

        def loop():
            while not self.stopping.wait(every):
                with contextlib.suppress(Refused):
                    reconcile()

        self.meanwhile(loop)
