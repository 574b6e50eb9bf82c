"""The steps of an install that come before the first write to the cluster: order, build and shares."""

from __future__ import annotations

import shutil

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from ...module_utils._base.words import some
from .._live.site import at_live_site
from .._runs import Run, nothing_to_do
from .._settings.model import Settings
from . import (
    cloud_sql,
    deploy_folder,
    deploying_time,
    download,
    exposure,
    forecast,
    handover,
    jump_server,
    losses,
    order,
    rehearsal,
    site_checks,
    updates,
)
from .assets import TOP
from .download import Order
from .installed import ViyaBuild
from .planning import SITE_FILE, plan_for
from .present import Present, look, look_closely

_DOWNLOADS = "downloads"  # of check mode, in the play's private folder


def get_order(run: Run) -> Object:
    """Downloads what is neither given nor kept from an earlier run."""
    settings, present = run.settings, Present()
    settings.require_sound()
    if settings.DEPLOY:
        with run.cluster() as cluster:
            present = look(cluster, settings)
    found = download.obtain(settings, updates.build_to_keep(present.release, settings.release))
    release = ViyaBuild.of(found.assets)
    updates.refuse_unsafe_change(settings, release, present.release, bool(present.sas_deployment))
    run.warnings.extend(found.warnings)
    run.notes.append(f"The order is of {release}, build {release.build}.")
    _write(run, found.downloads, deploy_folder.differing(settings.deploy_dir, found.downloads))
    kept_for_the_play = handover.in_play(run) / _DOWNLOADS
    shutil.rmtree(kept_for_the_play, ignore_errors=True)
    if run.check_mode and found.downloads:
        deploy_folder.replace(kept_for_the_play, found.downloads, (), list(found.downloads))
    return {"release": str(release), "build": release.build}


def build(run: Run) -> Object:
    """All that can fail on this host comes before the first write to the deploy folder."""
    as_read, present = run.settings, Present()
    as_read.require_sound()
    if as_read.DEPLOY:
        with run.cluster() as cluster:
            run = at_live_site(run, cluster)
            present = look_closely(cluster, run.settings)
            if present.has_viya:
                run.heed(losses.dropped_site_config(cluster, run.settings, present))
    settings = run.settings
    found = order_in_folder(run, updates.build_to_keep(present.release, settings.release))
    updates.refuse_unsafe_change(settings, ViyaBuild.of(found.assets), present.release, bool(present.sas_deployment))
    run.heed([*site_checks.placeholders(settings), *site_checks.unreadable_site_default(settings)])
    plan = plan_for(settings, found, present)
    run.heed(site_checks.idle_transformers(plan))
    run.warn(plan.composed.warnings)
    run.heed(plan.findings)
    is_idle = present.has_viya and forecast.is_idle(run, plan.objects, plan.release, present)
    if is_idle:
        run.heed(exposure.unapplied(plan.built, present.objects))
    elif present.has_viya:
        run.heed(losses.dropped_data(plan.built, present))
    if present.has_viya:
        run.announce(forecast.changes(run, plan, present))
    programs = tuple(f"{TOP}/{path}" for path in found.assets.programs)
    outdated = deploy_folder.outdated(settings.deploy_dir, plan.files)
    is_only_to_read = outdated == [SITE_FILE] and settings.viya_method != "apply"  # as in another tool's folder
    _write(run.aside(run.check_mode) if is_only_to_read else run, plan.files, outdated, programs)
    handover.leave(run, plan, as_read)
    deploying_time.reset(run)
    if not settings.DEPLOY:
        run.notes.append(f"DEPLOY is false, so no cluster was touched. The files are in {settings.deploy_dir}.")
    elif settings.viya_rehearse and not is_idle:
        rehearsal.rehearse(run, plan, present)
    if not run.notes:
        run.notes.append(f"{settings.deploy_dir} is up to date.")
    return {"deploy_dir": str(settings.deploy_dir)}


def make_shares(run: Run) -> Object | None:
    """What Viya needs outside the cluster."""
    settings = run.settings
    settings.require_sound()
    if not (settings.DEPLOY and (settings.uses_jump_server or settings.proxied_servers)):
        return nothing_to_do("It needs DEPLOY, and a jump server or Cloud SQL.")
    if settings.uses_jump_server:
        jump_server.make_folders(run)
    cloud_sql.bind_accounts(run)
    return None


def order_in_folder(run: Run, installed_build: str) -> Order:
    """The order's files as the first step has left them. Nothing is downloaded."""
    settings = with_downloads(run)
    assets = order.find_assets(settings, installed_build)
    licence = order.path_of(settings, "V4_CFG_LICENSE")
    certificates = order.path_of(settings, "V4_CFG_CERTS")
    if not (assets and licence and certificates):
        raise ConvoyError(
            f"The order's files are not in {settings.deploy_dir} yet.", "Run the step viya_order, or the whole role."
        )
    if problem := order.disagreement(settings, assets):
        raise ConvoyError(problem, order.AGREE)
    return Order(assets, order.read_licence(licence), order.read_entitlement(certificates), {}, [])


def with_downloads(run: Run) -> Settings:
    """Check mode keeps them outside the deploy folder, where only a variable can point to them."""
    settings, folder = run.settings, run.in_play / _DOWNLOADS
    if not run.check_mode:
        return settings
    patterns = {"V4_CFG_DEPLOYMENT_ASSETS": "*.tgz", **order.CACHED}
    found = {}
    for name, pattern in patterns.items():
        for path in folder.glob(pattern):
            found[name] = str(path)
    return settings.with_values(found)


def _write(run: Run, files: dict[str, bytes], parts: list[str], programs: tuple[str, ...] = ()) -> None:
    if not parts:
        return
    if not run.check_mode:
        deploy_folder.replace(run.settings.deploy_dir, files, programs, parts)
    run.did(f"{run.settings.deploy_dir}{' would get' if run.check_mode else ':'} new {some(parts)}.")
