"""The steps that install the baseline: first the storage classes that no chart makes, then the Helm releases.

Either may run alone. So each makes the plan anew, and refuses whatever the other would refuse.
"""

from __future__ import annotations

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, new_object
from .._live.site import at_live_site
from .._runs import Run, Step
from . import changes, exposure, live_classes
from .facts import BaselineFacts, balancers, gather_facts
from .parts import class_parts, deploy, release_parts, validated_for_helm
from .plan import BaselinePlan, plan_for
from .storage_classes import DEFAULT_CLASS, is_default


def make_classes(run: Run) -> None:
    """A class that is as it should be is not applied, since that would make it ours to uninstall."""
    run, facts, plan = _planned(run)
    due = [
        obj
        for obj in plan.classes
        if not live_classes.is_as_wanted(obj, facts.classes.get(obj["metadata"]["name"], {}))
    ]
    deploy(run, "Storage classes", class_parts(due))
    if "gp2" in facts.classes and is_default(facts.classes["gp2"]) and any(map(is_default, plan.classes)):
        annotate_classes(run, ["gp2"], {DEFAULT_CLASS: "false"})


def install_releases(run: Run) -> None:
    run, facts, plan = _planned(run)
    run.announce(changes.forecast(facts, plan))
    if plan.spared:
        annotate_classes(run, plan.spared, live_classes.SPARED)
    deploy(run, "Releases", release_parts(run, plan.releases))
    if not run.check_mode:
        with run.cluster() as cluster:
            facts.balancers = balancers(cluster, run.settings)
        run.heed(exposure.unapplied(run.settings, facts))


INSTALL: dict[str, Step] = {"classes": make_classes, "releases": install_releases}


def _planned(run: Run) -> tuple[Run, BaselineFacts, BaselinePlan]:
    run.settings.require_sound()
    validate_users_rows(run)
    with run.cluster() as cluster:
        run = at_live_site(run, cluster)
        facts = gather_facts(cluster, run.settings)
    plan = plan_for(run.settings, facts)
    run.warnings.extend(plan.doubts)
    run.heed([*plan.findings, *exposure.unapplied(run.settings, facts, changes.upgrades(facts, plan))])
    return run, facts, plan


def validate_users_rows(run: Run) -> None:
    """Ahead of helm_batch's own check, so that nothing has been written yet and the message names the variable."""
    given = {
        "baseline_extra_releases": {"releases": run.settings.baseline_extra_releases},
        "baseline_wait_rules": {"releases": [], "wait_rules": run.settings.baseline_wait_rules},
    }
    for variable, params in given.items():
        try:
            validated_for_helm(run, params)
        except ConvoyError as error:
            raise ConvoyError(
                f"{run.settings.named(variable)} is refused by {error.problem}", error.next_step
            ) from None


def annotate_classes(run: Run, names: list[str], annotations: Object) -> None:
    marked = [new_object("storage.k8s.io/v1", "StorageClass", name, {"annotations": annotations}) for name in names]
    run.patch(f"The class {', '.join(names)}", marked)
