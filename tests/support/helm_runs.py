"""Calls helm_batch's logic, and the real helm beside it, in a Helm home that has been used."""

import subprocess

from ansible_collections.convoy.k8s.plugins.module_utils._translate.helm import helm_batch
from ansible_collections.convoy.k8s.plugins.module_utils._translate.specs import HELM_SPEC
from lab.environment import GO_SETTINGS
from lab.helm_home import used_helm_home
from lab.programs import client_programs, helm_3

from . import tasks


def program_of(major):
    return helm_3() if major == 3 else client_programs() / "helm"


class Helm:
    def __init__(self, space, folder, repo, program):
        self.space, self.repo, self.program = space, repo, str(program)
        self.env = {"HOME": str(folder), **GO_SETTINGS, **used_helm_home(folder / "helm")}

    def app(self, name="app", **fields):
        return {"name": name, "chart": "app", "repo": self.repo, "version": "1.0.0", **fields}

    def __call__(self, *releases, check=False, diff=True, **params):
        common = {
            "kubeconfig": str(self.space.cluster.kubeconfig),
            "namespace": self.space.name,
            "binary_path": self.program,
        }
        return tasks.call(
            helm_batch,
            HELM_SPEC,
            {**common, "wait_timeout": 90, "releases": list(releases), **params},
            self.env,
            check,
            diff,
        )

    def by_hand(self, *arguments):
        where = ("--kubeconfig", self.space.cluster.kubeconfig, "--namespace", self.space.name)
        return subprocess.check_output([self.program, *arguments, *where], env=self.env, text=True)


class Releases(Helm):
    """With a chart that renders the objects in its values. `majors` may be "3 then 4"."""

    def __init__(self, space, folder, majors):
        super().__init__(space, folder, "", program_of(int(majors[0])))
        self.majors, self.folder = majors, folder
        self.chart = own_chart(folder / "app", "{{ range .Values.objects }}\n---\n{{ toYaml . }}{{ end }}")

    def release(self, *objects, turn=0, **fields):
        """Another `turn` asks for an upgrade to the same objects."""
        return {**self.chart, "values": {"objects": list(objects), "turn": turn}, **fields}

    def give(self, *objects, turn=0, fields=None, **params):
        result = self(self.release(*objects, turn=turn, **(fields or {})), **{"wait": False, **params})
        self.program = str(program_of(int(self.majors[-1])))
        return result


def hook(obj, events, policy=None):
    marks = {"helm.sh/hook": events, **({"helm.sh/hook-delete-policy": policy} if policy else {})}
    return {**obj, "metadata": {**obj["metadata"], "annotations": marks}}


def outcomes(result):
    return [(release["action"], release["revision"]) for release in result.releases]


def own_chart(folder, template, values=""):
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text(f"apiVersion: v2\nname: {folder.name}\nversion: 1.0.0\n")
    (folder / "values.yaml").write_text(values)
    (folder / "templates/all.yaml").write_text(template)
    return {"name": folder.name, "chart": str(folder)}
