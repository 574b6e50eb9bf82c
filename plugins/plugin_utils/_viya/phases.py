"""Deploying the built manifest ourselves, in SAS's four phases."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig, ref_of
from ...module_utils._engine import Policy
from .._runs import Run
from . import manifest, readiness, record

_PHASES = ("cluster-api", "cluster-wide", "cluster-local", "namespace")
_SET = "viya"


def in_phases(objects: list[Object]) -> dict[str, list[Object]]:
    """The user's own objects may lack the label, and then come last."""
    phases: dict[str, list[Object]] = {name: [] for name in (*_PHASES, "none")}
    for obj in objects:
        phase = dig(obj, "metadata", "labels", "sas.com/admin") or "namespace"
        if phase not in phases:
            raise ConvoyError(f"{ref_of(obj)} has the label sas.com/admin={phase}.", f"Use one of {', '.join(phases)}.")
        phases[phase].append(obj)
    return phases


def deploy(run: Run, phases: dict[str, list[Object]], deadline: Deadline) -> None:
    def apply(
        what: str, objects: list[Object], apply_set: str = "", prune: bool = False, of_jobs: bool = False
    ) -> None:
        if objects:
            options = replace(readiness.limits(run, deadline), wait=of_jobs or (prune and run.check_mode))
            # SAS's CRDs go in a phase before their objects, which are then written without what those have dropped.
            policy = Policy(recreate=of_jobs, drops_fields=True)
            run.apply(what, objects, run.settings.NAMESPACE, options, policy, apply_set, prune)

    jobs = [obj for obj in phases["namespace"] if obj["kind"] == "Job"]
    lasting = [obj for obj in phases["namespace"] if obj["kind"] != "Job"]
    apply("Phase cluster-api", manifest.without_outdated_crds(run, phases["cluster-api"]))
    apply("Phase cluster-wide", phases["cluster-wide"])
    if not run.check_mode:  # there the last call plans all of these, and what they replace
        apply("Phase cluster-local", phases["cluster-local"], apply_set=_SET)
        apply("Phase namespace", lasting, apply_set=_SET)
    # Some Jobs delete themselves when they end, so only the record tells that they have run.
    digests = {f"job.{job['metadata']['name']}": record.digest(job) for job in jobs}
    done = record.read(run)
    due = [job for job in jobs if record.digest(job) not in done.values()]
    apply("Jobs", due, of_jobs=True)
    if digests:
        record.write(run, digests)
    if not run.check_mode:
        readiness.await_viya(run, deadline)
    # Only now, since the old Pods needed the old ConfigMaps and Secrets.
    apply("Viya" if run.check_mode else "Pruning", [*phases["cluster-local"], *lasting], apply_set=_SET, prune=True)
