"""Calls the logic of stack and stack_info, with a chart that renders the objects in its values."""

from ansible_collections.convoy.k8s.plugins.module_utils._translate.specs import STACK_INFO_SPEC, STACK_SPEC
from ansible_collections.convoy.k8s.plugins.module_utils._translate.stack_info import stack_info
from ansible_collections.convoy.k8s.plugins.module_utils._translate.stacks import stack

from . import objects as o
from . import tasks
from .helm_runs import Releases, own_chart


class Platform:
    """The stack `shop` in a test's namespace."""

    def __init__(self, space, folder, major="4"):
        self.space, self.folder, self.helm = space, folder, Releases(space, folder, major)

    def __call__(self, *parts, check=False, diff=False, **params):
        given = {"name": "shop", "binary_path": self.helm.program, "wait_timeout": 60, "parts": list(parts), **params}
        return self._call(stack, STACK_SPEC, given, check, diff)

    def remove(self, **params):
        return self(parts=None, state="absent", **params)

    def info(self, **params):
        return self._call(stack_info, STACK_INFO_SPEC, params)

    def _call(self, logic, spec, params, check=False, diff=False):
        with self.space.gateway.one_task() as kubeconfig:
            given = {"kubeconfig": kubeconfig, "namespace": self.space.name, **params}
            return tasks.call(logic, spec, given, self.helm.env, check, diff)

    def chart(self, name, *objects, turn=0, **keys):
        return {**self.helm.release(*objects, turn=turn), "name": name, **keys}

    def own_chart(self, name, template, files=None, **keys):
        part = own_chart(self.folder / name, template)
        for path, text in (files or {}).items():
            (self.folder / name / path).parent.mkdir(exist_ok=True)
            (self.folder / name / path).write_text(text)
        return {**part, **keys}

    def part(self, sort, name, *objects, **keys):
        return (self.chart if sort == "chart" else manifests)(name, *objects, **keys)

    def revisions(self, name):
        labels = (secret["metadata"].get("labels", {}) for secret in self.space.list("secrets"))
        return sorted(int(one["version"]) for one in labels if one.get("name") == name)

    def rollouts(self, name):
        """How many Pod templates that Deployment has had."""
        return sum(one["metadata"]["labels"]["app"] == name for one in self.space.list("replicasets"))

    def uid(self, plural, name):
        return self.space.get(plural, name)["metadata"]["uid"]

    def image(self, name):
        return self.space.get("deployments", name)["spec"]["template"]["spec"]["containers"][0]["image"]

    def written(self):
        """The last names of the paths that the last task wrote to, in order."""
        return [request.partition("?")[0].rpartition("/")[2] for request in self.space.writes]


def manifests(name, *objects, **keys):
    return {"name": name, "definition": list(objects), **keys}


def app(name="web", reads=None, **settings):
    """With a probe, so that nothing waits to see whether it crashes."""
    source = {"envFrom": [{"secretRef": {"name": reads}}]} if reads else {}
    return o.deployment(name, readinessProbe={"exec": {"command": ["true"]}}, **source, **settings)


def never_ready(name="web", **settings):
    return app(name, pod={"nodeSelector": {"no": "such"}}, **settings)


def actions(result):
    return {part["name"]: part["action"] for part in result.parts}
