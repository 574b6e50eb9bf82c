"""The objects that kustomize has built."""

from __future__ import annotations

import re

from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import some
from ...module_utils._base.yaml_reader import read_documents
from ...module_utils._cluster import reads
from ...module_utils._kube.kinds import CRDS
from .._runs import Run

_AGE = ("sas.com/SAS_BASE_CADENCE_VERSION", "sas.com/SAS_CADENCE_VERSION", "sas.com/SAS_CADENCE_RELEASE")


def objects_in(built: str, name: str = "the built manifest") -> list[Object]:
    return [document.value for document in read_documents(built, name) if dig(document.value, "kind")]


def is_deployed(obj: Object) -> bool:
    """Of SAS's own objects, those in the phase `none` are never applied."""
    return bool(dig(obj, "metadata", "labels", "sas.com/admin") != "none")


def without_outdated_crds(run: Run, objects: list[Object]) -> list[Object]:
    """A newer CRD belongs to another Viya in the cluster."""
    with run.cluster() as cluster:
        live = {crd["metadata"]["name"]: crd for crd in reads.list_all(cluster.client, CRDS, "", metadata_only=True)}
    behind = [
        obj for obj in objects if obj["kind"] == CRDS.kind and _age(live.get(obj["metadata"]["name"])) > _age(obj)
    ]
    if behind:
        run.notes.append(f"The cluster keeps its newer {some([obj['metadata']['name'] for obj in behind])}.")
    return [obj for obj in objects if obj not in behind]


def _age(crd: Object | None) -> list[list[int]]:
    """Its release's numbers, which compare as the releases do."""
    age = []
    for key in _AGE:
        text = dig(crd, "metadata", "annotations", key) or ""
        age.append([int(digits) for digits in re.findall(r"\d+", text)])
    return age
