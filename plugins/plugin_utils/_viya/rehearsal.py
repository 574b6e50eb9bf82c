"""viya_rehearse: tries the built manifest on the server, whichever tool is to deploy it."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.objects import new_object
from ...module_utils._engine import Options, Policy, Rehearse, Restarts, UnknownFields, Writer
from .._runs import Run
from .._settings.model import Settings
from . import manifest
from .planning import ViyaPlan
from .present import Present


def policy_for(settings: Settings) -> Policy:
    """SAS's tools own the fields and replace Jobs by themselves, so neither is an obstacle."""
    policy = Policy(recreate_kinds=("Job",), drops_fields=True, restarts=Restarts.NEVER)
    if settings.viya_method == "apply":
        return policy
    return replace(policy, on_conflict="take", writer=Writer.ANOTHER, unknown_fields=UnknownFields.DROP)


def rehearse(run: Run, plan: ViyaPlan, present: Present) -> None:
    namespace, dry = run.settings.NAMESPACE, run.aside(check_mode=True)
    objects = manifest.without_outdated_crds(dry, list(filter(manifest.is_deployed, plan.built)))
    if not present.has_namespace:
        objects.append(new_object("v1", "Namespace", namespace))
    options = Options(wait=False, rehearse=Rehearse.ONLY)
    dry.apply("The rehearsal", objects, namespace, options, policy_for(run.settings))
    run.notes.append("The rehearsal has found nothing that stops the deployment.")
    run.notes.extend(f"In doubt: {doubt}" for doubt in dry.warnings)
