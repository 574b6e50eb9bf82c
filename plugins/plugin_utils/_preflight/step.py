"""Runs all checks side by side, and reports."""

from __future__ import annotations

import contextlib
import datetime
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import (
    LEFT_OUT,
    Finding,
    Level,
    each,
    is_named,
    leave_out,
    or_passed,
    skipped,
    unknown,
    waive,
    warning,
)
from ...module_utils._base.objects import Object
from ...module_utils._base.words import did_you_mean, one_line
from ...module_utils._cluster.errors import ApiError
from .._live.site import LIVE_VALUES, Live, resolve
from .._reports import terminal
from .._reports.report import FindingsReport
from .._runs import Run
from .._viya.preparing import with_downloads
from . import endpoint_checks
from .checks import CHECKS, Check
from .view import NotChecked, SiteView


def examine(
    run: Run, today: datetime.date, is_before_install: bool = False, checks: Sequence[Check] = CHECKS
) -> FindingsReport:
    """A version that is only planned must not let an install onto the live one pass."""
    settings, site = run.settings, SiteView(run, today, is_before_install)
    settled = {"preflight_kubernetes_version": None} if is_before_install else {}
    findings = [
        finding._replace(id=finding.id or "settings")
        for finding in or_passed(settings.findings, "The settings are sound.")
    ]
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(CHECKS)) as workers:
        checked = endpoint_checks.connect(site, stack)
        live, resolved = Live(None, settled, site.find_release()), []

        def look_at_site(view: SiteView) -> list[Finding]:
            resolved.append(resolve(run.settings, replace(live, cluster=view.cluster)))
            return or_passed(resolved[0].kept, "The site has nothing that replaces a default.")

        checked += findings_of(Check(LIVE_VALUES, (), look_at_site), site)  # first, as the others need its result
        settings = resolved[0] if resolved else resolve(run.settings, live)
        site = site.at(settings)
        due = [check for check in checks if any(map(site.will_run, check.parts))]
        for found in workers.map(lambda check: findings_of(check, site), due):
            checked += found
        version = site.connected.client.version if site.connected else ""
    findings += leave_out(checked, settings.preflight_skip)
    findings += _unknown_ids([*settings.preflight_waive, *settings.preflight_skip], findings)
    mask = run.redactor.mask_known
    findings = [finding._replace(message=mask(finding.message), fix=mask(finding.fix)) for finding in findings]
    return FindingsReport(
        "preflight",
        waive(findings, settings.preflight_waive),
        today,
        settings.table,
        version,
        settings.release,
        settings.preflight_kubernetes_version,
        settings.site,
        settings.is_of_a_fleet,
    )


def preflight(run: Run) -> Object:
    return examine(run, datetime.date.today()).deliver(run.settings.preflight_report_dir)


def before_install(run: Run) -> Object:
    if run.settings.preflight_kubernetes_version:
        run.warnings.append("preflight_kubernetes_version has no effect before an install: the live version counts.")
    report = examine(run, datetime.date.today(), is_before_install=True)
    run.keep_preflight_findings(report.findings)
    return report.deliver(run.settings.preflight_report_dir)


def after_download(run: Run) -> None:
    """Repeats the play's preflight, now that the order's files are here, and tells only what is new."""
    earlier = run.preflight_findings
    if earlier is None:
        return
    checks = [check for check in CHECKS if not check.once]
    report = examine(replace(run, settings=with_downloads(run)), datetime.date.today(), True, checks)
    repeated = {finding.id for finding in report.findings}
    whole = replace(report, findings=[*report.findings, *(one for one in earlier if one.id not in repeated)])
    run.keep_preflight_findings(whole.findings)
    whole.deliver(run.settings.preflight_report_dir)
    news = [finding for finding in report.findings if finding not in earlier]
    if failures := [finding for finding in news if finding.level is Level.FAIL]:
        lines = (one_line(f"{finding.id}: {finding.message} {finding.fix}") for finding in failures)
        raise ConvoyError("\n".join(["With the order's files here, the preflight has failed.", *lines]))
    run.notes.extend(["The preflight, repeated with the order's files:", *terminal.table(news)])


def findings_of(check: Check, site: SiteView) -> list[Finding]:
    found: list[Finding] = []
    try:
        if is_named(check.id, site.settings.preflight_skip):
            raise NotChecked(LEFT_OUT)
        for finding in each(check.run(site)):
            found.append(finding)  # one by one, so that those before an error are kept
    except NotChecked as stop:
        found.append(stop.finding)
    except ApiError as error:
        found.append(unknown(f"The cluster did not say: {error}", "Grant that right." if error.status == 403 else ""))
    except ConvoyError as error:
        found.append(unknown(str(error)))
    return [finding._replace(id=finding.id or check.id) for finding in found or [skipped("It does not apply.")]]


def _unknown_ids(names: list[str], findings: list[Finding]) -> list[Finding]:
    known = {LIVE_VALUES, *(check.id for check in CHECKS)}
    known.update(finding.id for finding in findings)
    warnings = []
    for name in map(str, names):
        family, _dot, _rest = name.partition(".")
        if family in ("settings", "probes", "eks", "move", "uninstall") or any(
            is_named(check, [name]) for check in known
        ):
            continue
        message = f"preflight_waive or preflight_skip names {name}, which is no check.{did_you_mean(name, known)}"
        warnings.append(warning(message)._replace(id="settings"))
    return warnings
