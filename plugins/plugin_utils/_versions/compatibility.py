"""Whether a Viya release supports a Kubernetes minor, in words that say what to do if not."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._base.objects import Object
from .minors import minor_text
from .releases import ROW_EXAMPLE, Release, Table


class Compatibility(NamedTuple):
    supported: bool | None
    message: str
    advice: str = ""
    annotations: tuple[tuple[str, str], ...] = ()  # that the SASDeployment needs


def describe(release: Release) -> Object:
    minors = [minor_text(minor) for minor in release.minors]
    return {
        "cadence": release.cadence,
        "version": release.version,
        "kubernetes": minors,
        "min": minors[0] if minors else None,
        "max": minors[-1] if minors else None,
        "confidence": release.confidence,
        "sources": list(release.sources),
    }


def alternatives(release: Release, minor: int, table: Table) -> list[Release]:
    """Those of the same cadence first, and the nearest first."""
    others = [other for other in table.supporting(minor) if other != release]
    newer = sorted((other for other in others if other.order > release.order), key=lambda other: other.order)
    return sorted(
        [*newer, *(other for other in others if other not in newer)], key=lambda o: o.cadence != release.cadence
    )


def fitting_releases(minor: int, table: Table) -> str:
    """A sentence."""
    fitting = table.supporting(minor)
    lts = [str(release) for release in reversed(fitting) if release.cadence == "lts"]
    stable = [release.version for release in fitting if release.cadence == "stable"]
    names = lts + ([f"stable {' to '.join(dict.fromkeys([stable[-1], stable[0]]))}"] if stable else [])
    if not names:
        return f"No release in the table (data of {table.as_of}) is known to support Kubernetes {minor_text(minor)}."
    return f"Kubernetes {minor_text(minor)} is supported by {', '.join(names)}."


def unknown_range(release: Release, table: Table, option: str) -> Compatibility:
    ran = f" It has been seen to run on {' and '.join(release.works_on)}." if release.works_on else ""
    return Compatibility(
        None,
        f"Which Kubernetes versions {release} supports is not known (data of {table.as_of}).{ran}",
        "Look it up in SAS's system requirements, and add the row: "
        f"{option}[{ROW_EXAMPLE.format(release.cadence, release.version)}]",
    )


def judge(release: Release, minor: int, table: Table, option: str = "table=") -> Compatibility:
    """`option` is how the caller's user adds rows."""
    if not release.minors:
        return unknown_range(release, table, option)
    inferred = " (a range that is inferred, not stated by SAS)" if release.confidence == "inferred" else ""
    message = f"{release} supports Kubernetes {release.span}{inferred}; this cluster runs {minor_text(minor)}."
    if minor not in release.minors:
        kubectl = (
            f" Its kubectl is {release.kubectl}, and refuses a server more than one minor away."
            if release.kubectl
            else ""
        )
        return Compatibility(False, message + kubectl, fitting_releases(minor, table))
    if release.opt_in and release.opt_in[0] == minor:
        _minor, name, value = release.opt_in
        advice = (
            f"There the SASDeployment needs the annotation {name}: {value}, and sas-orchestration deploy does not work."
        )
        return Compatibility(True, message, advice, ((name, value),))
    return Compatibility(True, message)
