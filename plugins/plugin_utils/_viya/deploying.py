"""The steps of an install that take the build to the cluster: operator, deploy and wait."""

from __future__ import annotations

import json
from dataclasses import replace

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig, new_object
from .._runs import Run, nothing_to_do
from . import (
    backup,
    deploying_time,
    exposure,
    forecast,
    handover,
    installed,
    operator,
    orchestration,
    phases,
    preparing,
    readiness,
    review,
    sas_deployment,
    site_record,
    updates,
)
from .handover import Handover
from .planning import SAS_DEPLOYMENT_FILE, SITE_FILE
from .present import Present, exposable, look
from .recipe import Recipe

_NOT_DEPLOYED = "DEPLOY is false."
_OUTCOME = "deployed.json"  # what the deploy step of this play tells the wait


def install_operator(run: Run) -> Object | None:
    run.settings.require_sound()
    if not run.settings.DEPLOY:
        return nothing_to_do(_NOT_DEPLOYED)
    if run.settings.viya_method != "operator":
        return nothing_to_do(f"The method {run.settings.viya_method} needs no operator.")
    run, built, present = _take_over(run)
    objects = handover.objects_of(run, operator.manifest_file(run.settings))
    if run.settings.operator_namespace == run.settings.NAMESPACE and not run.check_mode:
        _make_namespace(run, built, present)
    with deploying_time.deadline_of(run) as deadline:
        operator.install(run, objects, readiness.limits(run, deadline))
    return None


def deploy(run: Run) -> Object | None:
    run.settings.require_sound()
    if not run.settings.DEPLOY:
        return nothing_to_do(_NOT_DEPLOYED)
    run, built, present = _take_over(run)
    settings = run.settings
    objects = handover.objects_of(run, SITE_FILE if settings.viya_method == "apply" else SAS_DEPLOYMENT_FILE)
    lacks_kind = settings.viya_method == "operator" and not present.sas_deployment
    if settings.viya_method != "apply" and (run.check_mode or run.diff) and present.has_viya:
        if not forecast.is_idle(run, objects, built.release, present):
            review.show(run, handover.objects_of(run, SITE_FILE))
        run = replace(run, diff=False)  # the SASDeployment's own would only show that hidden files differ
    with deploying_time.deadline_of(run) as deadline:
        _before_another_version(run, built, present, deadline)
        if run.check_mode and (lacks_kind or not present.release):  # a dry run has no namespace or CRD to try things in
            run.did(f"Viya {built.release} would be deployed to {settings.NAMESPACE}.")
        else:
            with readiness.explained(run):
                _make_namespace(run, built, present)
                with site_record.kept_current(run):
                    _by_method(run, built, objects, present, deadline)
            if present.has_viya:
                exposure.close_switched_off(run, built.exposed)
    (handover.in_play(run) / _OUTCOME).write_text(json.dumps({"is_pending": run.check_mode and run.changed}))
    return None


def wait(run: Run) -> Object | None:
    run.settings.require_sound()
    if not run.settings.DEPLOY:
        return nothing_to_do(_NOT_DEPLOYED)
    run, built = handover.take(run)
    settings = run.settings
    told = handover.in_play(run) / _OUTCOME
    has_deployed = told.exists()
    is_pending = has_deployed and json.loads(told.read_text())["is_pending"]
    told.unlink(missing_ok=True)
    if is_pending:
        return nothing_to_do("Check mode has deployed nothing to wait for.")
    with deploying_time.deadline_of(run) as deadline, readiness.explained(run):
        if has_deployed:  # that step has already seen SAS's tool finish
            readiness.await_viya(run, deadline)
        else:
            readiness.await_deployed(run, deadline)
    deploying_time.reset(run)
    with run.cluster() as cluster:
        if (found := installed.installed_release(cluster, settings.NAMESPACE)) != built.release:
            problem = f"The build is of {built.release}, build {built.release.build}, but {_what_it_has(run, found)}."
            raise ConvoyError(problem, "Run the step viya_deploy.")
        live = exposable(cluster, settings.NAMESPACE)
        run.heed([*exposure.unapplied(built.exposed, live), *exposure.still_open(built.exposed, live)])
    url = f"{'https' if settings.tls else 'http'}://{settings.V4_CFG_INGRESS_FQDN}"
    run.notes.append(f"Viya {built.release} is ready at {url}.")
    return None


def _take_over(run: Run) -> tuple[Run, Handover, Present]:
    """The cluster may have moved on since the build."""
    run, built = handover.take(run)
    with run.cluster() as cluster:
        present = look(cluster, run.settings)
        if present.has_viya and installed.is_stopped(cluster, run.settings.NAMESPACE):
            raise readiness.stopped(run.settings)
    updates.refuse_unsafe_change(run.settings, built.release, present.release, bool(present.sas_deployment))
    return run, built, present


def _before_another_version(run: Run, built: Handover, present: Present, deadline: Deadline) -> None:
    if present.release is None or str(present.release) == str(built.release):
        return
    run.announce([updates.advice(run.settings, present.release, built.release)])
    if not run.settings.viya_backup_before_update:
        return
    if dig(present.sas_deployment, "spec", "cadenceVersion") == built.release.version:
        run.warnings.append(f"No backup was taken, since the update to {built.release} has already begun.")
        return
    try:
        backup.take(run, deadline)
    except ConvoyError as error:
        step = "To update without a backup, set viya_backup_before_update: false."
        raise ConvoyError(f"The update has not begun, as its backup has failed. {error}", step, error.reason) from None


def _make_namespace(run: Run, built: Handover, present: Present) -> None:
    namespace = run.settings.NAMESPACE
    first = []
    if not present.has_namespace:
        first.append(new_object("v1", "Namespace", namespace, {"labels": installed.OUR_LABEL}))
    if built.storage:
        first.append(new_object("v1", "ConfigMap", installed.STORAGE_RECORD, data=built.storage))
    if first:
        run.apply("The namespace", first, namespace)


def _by_method(run: Run, built: Handover, objects: list[Object], present: Present, deadline: Deadline) -> None:
    settings, wanted = run.settings, built.release
    if settings.viya_method == "apply":
        phases.deploy(run, phases.in_phases(objects), deadline)
        return
    objects = sas_deployment.in_order(objects)
    if settings.viya_method == "operator":
        sas_deployment.deploy(run, objects, present.sas_deployment, deadline)
    else:
        order = preparing.order_in_folder(run, wanted.build)
        recipe = Recipe(settings, order.assets, order.licence)
        orchestration.deploy(run, recipe, objects, present.release == wanted, deadline)
    with run.cluster() as cluster:
        found = installed.installed_release(cluster, settings.NAMESPACE)
    if not run.check_mode and found != wanted:
        problem = f"SAS's tool reports success for {wanted}, build {wanted.build}, but {_what_it_has(run, found)}."
        raise ConvoyError(problem, "Read its log.")


def _what_it_has(run: Run, found: installed.ViyaBuild | None) -> str:
    has = f"{found}, build {found.build}" if found else "no record of a release"
    return f"{run.settings.NAMESPACE} has {has}"
