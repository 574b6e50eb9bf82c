"""Whether a Viya release supports a Kubernetes minor, in words that say what to do if not."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._base.objects import Object
from .minors import minor_text
from .releases import ROW_EXAMPLE, Table, ViyaRelease

LIVE = "this cluster runs"


class Compatibility(NamedTuple):
    supported: bool | None
    message: str
    advice: str = ""
    annotations: tuple[tuple[str, str], ...] = ()  # that the SASDeployment needs
    is_too_old: bool = False  # for a release beyond the table: the newest in it already needs a later Kubernetes


def describe(release: ViyaRelease) -> Object:
    minors = [minor_text(minor) for minor in release.minors]
    lowest, highest = (minors[0], minors[-1]) if minors else (None, None)
    return {
        "cadence": release.cadence,
        "version": release.version,
        "kubernetes": minors,
        "min": lowest,
        "max": highest,
        "confidence": release.confidence,
        "sources": list(release.sources),
    }


def alternatives(release: ViyaRelease, minor: int, table: Table) -> list[ViyaRelease]:
    """Those of the same cadence first, and the nearest first."""
    others = [other for other in table.supporting(minor) if other != release]
    newer = sorted((other for other in others if other.order > release.order), key=lambda other: other.order)
    older = [other for other in others if other not in newer]
    return sorted([*newer, *older], key=lambda other: other.cadence != release.cadence)


def fitting_releases(minor: int, table: Table) -> str:
    """A sentence."""
    fitting = table.supporting(minor)
    names = [str(release) for release in reversed(fitting) if release.cadence == "lts"]
    stable = [release.version for release in fitting if release.cadence == "stable"]
    if stable:
        newest, oldest = stable[0], stable[-1]
        names.append(f"stable {newest}" if oldest == newest else f"stable {oldest} to {newest}")
    if not names:
        return f"No release in the table (data of {table.as_of}) is known to support Kubernetes {minor_text(minor)}."
    return f"Kubernetes {minor_text(minor)} is supported by {', '.join(names)}."


def unknown_range(release: ViyaRelease, table: Table) -> Compatibility:
    ran = f" It has been seen to run on {' and '.join(release.works_on)}." if release.works_on else ""
    return Compatibility(
        None,
        f"Which Kubernetes versions {release} supports is not known (data of {table.as_of}).{ran}",
        "Look it up in SAS's system requirements, and set the variable "
        f"viya_cadences: [{ROW_EXAMPLE.format(release.cadence, release.version)}]",
    )


def _beyond_the_table(release: ViyaRelease, minor: int, table: Table, cluster: str) -> Compatibility:
    """The lowest Kubernetes that SAS supports has never gone down from one release to a later one."""
    verdict = unknown_range(release, table)
    earlier = [other for other in table.releases if other.minors and other.order < release.order]
    nearest = max(earlier, key=lambda other: (other.minors[0], other.order), default=None)
    if nearest is None or minor >= nearest.minors[0]:
        return verdict
    lowest = minor_text(nearest.minors[0])
    certain = (
        f"But no recent release supports a cluster this old: {nearest}, which is earlier, already needs "
        f"{lowest} or later, and {cluster} {minor_text(minor)}."
    )
    advice = f"Upgrade Kubernetes to {lowest} at least. {verdict.advice}"
    return Compatibility(None, f"{verdict.message} {certain}", advice, is_too_old=True)


def judge(release: ViyaRelease, minor: int, table: Table, cluster: str = LIVE) -> Compatibility:
    """`cluster` are the words before the minor."""
    if not release.minors:
        return _beyond_the_table(release, minor, table, cluster)
    inferred = " (a range that is inferred, not stated by SAS)" if release.confidence == "inferred" else ""
    message = f"{release} supports Kubernetes {release.span}{inferred}; {cluster} {minor_text(minor)}."
    if minor not in release.minors:
        if release.kubectl:
            message += f" Its kubectl is {release.kubectl}, and refuses a server more than one minor away."
        return Compatibility(False, message, fitting_releases(minor, table))
    if release.opt_in and release.opt_in.minor == minor:
        _minor, name, value = release.opt_in
        advice = (
            f"There the SASDeployment needs the annotation {name}: {value}, and sas-orchestration deploy does not work."
        )
        return Compatibility(True, message, advice, ((name, value),))
    return Compatibility(True, message)
