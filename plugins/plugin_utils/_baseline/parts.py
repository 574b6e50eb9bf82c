"""The baseline as a stack: a part for each release, and for each storage class that no chart makes.

Each step names the parts that it is about. The others are neither written nor pruned, since a component that is no
longer asked for may still be in use.
"""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._base.objects import Object, ref_of
from ...module_utils._engine import Input, Manifests, OptionNames, Options
from ...module_utils._helm.releases import in_order
from ...module_utils._stack.parts import Part, Stack
from ...module_utils._translate.releases import releases_of
from ...module_utils._translate.specs import HELM_SPEC
from .._live.releases import Place
from .._runs import Run

_NAME, _NAMESPACE = "baseline", "kube-system"
_NAMES = OptionNames("baseline_wait_timeout", drift="baseline_drift", prune_kinds="prune_kinds of a helm_batch task")


def release_parts(run: Run, rows: list[Object]) -> list[Part]:
    """They are rows of helm_batch's `releases`, as the user's own are. So two may differ only in their namespace."""
    settings = run.settings
    params = validated_for_helm(run, {"releases": rows, "drift": settings.baseline_drift})
    with run.cluster() as cluster:
        items = in_order(releases_of(params, settings.env), cluster.client.connection.namespace)
    # For a release that is absent, the order of the items is that of the removal.
    needs = {item: [one for one in items if item in one.after] if item.release.absent else item.after for item in items}
    return [
        Part(str(item.release), [str(one.release) for one in needs[item]], item.release, absent=item.release.absent)
        for item in items
    ]


def class_parts(classes: Iterable[Object], absent: bool = False) -> list[Part]:
    return [Part(f"class-{ref_of(obj).name}", manifests=Manifests(Input([obj])), absent=absent) for obj in classes]


def absent_releases(run: Run, places: Iterable[Place]) -> list[Part]:
    return release_parts(run, [{"namespace": namespace, "name": name, "state": "absent"} for namespace, name in places])


def deploy(run: Run, what: str, parts: list[Part]) -> None:
    """One failing part does not cut the others short."""
    if parts:
        settings = run.settings
        rules = validated_for_helm(run, {"releases": [], "wait_rules": settings.baseline_wait_rules})["wait_rules"]
        options = Options(settings.baseline_wait_timeout, wait_rules=rules or (), fail_fast=False, names=_NAMES)
        run.deploy(what, Stack(_NAME, _NAMESPACE, parts, only=[part.name for part in parts]), options)


def validated_for_helm(run: Run, given: Object) -> Object:
    params = {name: value for name, value in given.items() if value is not None}
    return run.validate("convoy.k8s.helm_batch", HELM_SPEC, params)
