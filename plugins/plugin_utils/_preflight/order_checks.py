"""Checks of the order's files, and of the kustomization that is made from them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...module_utils._base import programs
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, as_failure, failure, or_passed, passed, unknown, warning
from ...module_utils._base.words import count
from .._settings.table import ORDER_FILES
from .._viya import kustomization, order, site_checks
from .._viya.recipe import Recipe
from .view import NotChecked, SiteView


def order_files(site: SiteView) -> Finding:
    settings = site.settings
    if refused := settings.unread & set(ORDER_FILES):
        return unknown(f"The order's files cannot be looked for until {', '.join(sorted(refused))} is corrected.")
    lacking = [name for name in order.CACHED if not order.path_of(settings, name)]
    if not settings.V4_CFG_DEPLOYMENT_ASSETS and site.read_assets() is None:
        lacking.insert(0, "V4_CFG_DEPLOYMENT_ASSETS")
    if not lacking:
        return passed("The assets, the licence and the certificates are on this host.")
    what = ", ".join(ORDER_FILES[name] for name in lacking)
    unset = [name for name in order.LOGIN if not settings.values[name]]
    if unset:
        return failure(
            f"The order's {what} cannot be found here, or downloaded.",
            f"Set {', '.join(lacking)}; or set {', '.join(unset)}.",
        )
    return passed(f"The order's {what} will be downloaded.")


def _require_readable(site: SiteView, name: str) -> None:
    """A wrong path is a finding of the settings already."""
    if site.settings.values[name] and not os.access(site.settings.values[name], os.R_OK):
        raise NotChecked(unknown("An order file is missing."))


def assets(site: SiteView) -> Finding:
    _require_readable(site, "V4_CFG_DEPLOYMENT_ASSETS")
    try:
        site.read_assets()
        found = site.assets
        return passed(f"The assets of {found.cadence} {found.version}, build {found.build}, are intact.")
    except ConvoyError as error:
        return as_failure(error)


def assets_agree(site: SiteView) -> Finding:
    if problem := order.disagreement(site.settings, site.assets):
        return failure(problem, order.AGREE)
    return passed("The assets agree with the variables.")


def _file(site: SiteView, name: str) -> str:
    _require_readable(site, name)
    if path := order.path_of(site.settings, name):
        return path
    raise NotChecked(unknown(f"The {ORDER_FILES[name]} file is not downloaded yet."))


def licence(site: SiteView) -> Finding:
    path = _file(site, "V4_CFG_LICENSE")
    try:
        expiry = order.licence_expiry(order.read_licence(path), path)
    except ConvoyError as error:
        if order.is_due_for_renewal(site.settings, site.today):
            return warning(f"The kept licence {path} is damaged, and will be fetched anew.")
        return as_failure(error)
    if expiry is None:
        return unknown("The licence has no exp claim or EXPIRE date that tells when it ends.", "See my.sas.com.")
    if order.is_due_for_renewal(site.settings, site.today):
        ends = "expired" if expiry < site.today else "expires"
        return warning(
            f"The kept licence {ends} on {expiry}, and will be fetched anew.",
            "See at my.sas.com that the order has been renewed.",
        )
    fix = f"Get the renewed one from my.sas.com, and replace {path}."
    if expiry < site.today:
        return failure(f"The licence expired on {expiry}.", fix)
    if (expiry - site.today).days <= order.NOTICE_DAYS:
        return warning(f"The licence expires on {expiry}.", fix)
    return passed(f"The licence lasts until {expiry}.")


def entitlement(site: SiteView) -> Finding:
    try:
        order.read_entitlement(_file(site, "V4_CFG_CERTS"))
    except ConvoyError as error:
        return as_failure(error)
    return passed("The certificates zip holds the entitlement and SAS's CA.")


def kustomization_builds(site: SiteView) -> Iterator[Finding]:
    settings = site.settings
    try:
        if not (programs.find("kustomize", settings.env) or programs.find("kubectl", settings.env)):
            yield from map(warning, kustomization.compose(Recipe(settings, site.buildable_assets, "")).warnings)
            raise NotChecked(unknown("There is no kustomize to build it with."))
        plan = site.viya_plan
    except ConvoyError as error:
        yield as_failure(error)
    else:
        yield from map(warning, plan.composed.warnings)
        yield passed(f"The kustomization builds, to {count(len(plan.built), 'object')}.")


def placeholders(site: SiteView) -> list[Finding]:
    return or_passed(site_checks.placeholders(site.settings), "No placeholder of SAS's examples is left.")


def site_default(site: SiteView) -> list[Finding]:
    return or_passed(site_checks.unreadable_site_default(site.settings), "sitedefault.yaml is YAML.")


def targets(site: SiteView) -> list[Finding]:
    try:
        plan = site.viya_plan
    except ConvoyError:
        return [unknown("The kustomization does not build.")]
    return or_passed(site_checks.idle_transformers(plan), "Each transformer in site-config has a target in the build.")
