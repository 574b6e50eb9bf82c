"""Checks of what a run would do to a site that exists. The steps make the same ones before their first write."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, as_failure, or_passed, passed, skipped, unknown
from .._baseline import changes, exposure, steps
from .._baseline.plan import plan_for
from .._viya import exposure as viya_exposure
from .._viya import forecast, installed, live_balancers, live_claims, losses, order, readiness
from .._viya.planning import ViyaPlan
from .view import NotChecked, SiteView


def extra_releases(site: SiteView) -> Finding:
    if not (site.settings.baseline_extra_releases or site.settings.baseline_wait_rules):
        return skipped("No extra releases or wait rules are given.")
    try:
        steps.validate_users_rows(site.run)
    except ConvoyError as error:
        return as_failure(error)
    return passed("helm_batch has each option of the extra releases and the wait rules.")


def classes(site: SiteView) -> list[Finding]:
    return or_passed(plan_for(site.settings, site.baseline_facts).findings, "No StorageClass has to change.")


def ingress_exposure(site: SiteView) -> list[Finding]:
    settings, facts = site.settings, site.baseline_facts
    if site.will_run("baseline"):
        found = exposure.unapplied(settings, facts, changes.upgrades(facts, plan_for(settings, facts)))
    else:  # it is not this run's to apply
        found = [finding._replace(level=Level.WARN) for finding in exposure.unapplied(settings, facts)]
    return or_passed(found, "No load balancer of the ingress stays more open than the variables say.")


def baseline_changes(site: SiteView) -> list[Finding]:
    facts = site.baseline_facts
    return or_passed(changes.forecast(facts, plan_for(site.settings, facts)), "No installed release changes.")


def _plan(site: SiteView) -> ViyaPlan:
    """As fitted to the live Viya."""
    _present = site.present  # raises if the cluster cannot be read
    try:
        return site.viya_plan
    except ConvoyError:
        raise NotChecked(unknown("The kustomization does not build.")) from None


def _require_deploy(site: SiteView) -> None:
    if not site.settings.DEPLOY:
        raise NotChecked(skipped("DEPLOY is false."))


def claims(site: SiteView) -> list[Finding]:
    _require_deploy(site)
    if not site.present.objects:
        return [skipped("The namespace has no claims.")]
    found = [finding for finding in _plan(site).findings if finding.id == live_claims.CHECK]
    return or_passed(found, "No claim or claim template changes its class, or shrinks.")


def viya_balancers(site: SiteView) -> list[Finding]:
    _require_deploy(site)
    if not any(site.settings.values[variable] for variable in live_balancers.EXPOSED.values()):
        return [skipped("CAS, SAS/CONNECT and Consul have no load balancer.")]
    plan = _plan(site)
    found = [finding for finding in plan.findings if finding.id == live_balancers.CHECK]
    if site.present.has_viya and forecast.is_idle(site.run, plan.objects, plan.release, site.present):
        found += viya_exposure.unapplied(plan.built, site.present.objects)
    return or_passed(found, "Viya's own load balancers are as private as the variables say.")


def _require_viya(site: SiteView) -> None:
    _require_deploy(site)
    if not site.present.has_viya:
        raise NotChecked(skipped("No Viya is installed in the namespace."))


def dropped_data(site: SiteView) -> list[Finding]:
    _require_viya(site)
    plan = _plan(site)
    found = list(losses.dropped_data(plan.built, site.present))
    if found and forecast.is_idle(
        site.run, plan.objects, plan.release, site.present
    ):  # this very build has been deployed
        found = []
    return or_passed(found, "The build drops no claim and no PostgreSQL cluster.")


def dropped_site_config(site: SiteView) -> list[Finding]:
    _require_viya(site)
    found = losses.dropped_site_config(site.cluster, site.settings, site.present)
    return or_passed(found, "The deploy folder has the site-config that the Viya was built from.")


def stopped(site: SiteView) -> Finding:
    _require_viya(site)
    if installed.is_stopped(site.cluster, site.namespace):
        return as_failure(readiness.stopped(site.settings))
    return passed("The Viya is not stopped.")


def viya_changes(site: SiteView) -> Iterator[Finding]:
    _require_viya(site)
    later = (
        "" if site.is_before_install else "Run deploy with --check, which downloads it and lists what would restart."
    )
    if site.read_assets() is None or not all(order.path_of(site.settings, name) for name in order.CACHED):
        raise NotChecked(unknown("A file of the order is not downloaded yet.", later))
    yield from forecast.changes(site.run, _plan(site), site.present)
    if order.is_due_for_renewal(site.settings, site.today):
        yield unknown("The licence will be fetched anew, and what reads it may restart.", later)
