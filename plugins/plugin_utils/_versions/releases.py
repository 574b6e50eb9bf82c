"""The table of Viya releases, and the ways in which people write a release's name."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from ...module_utils._base.yaml_reader import read_documents
from .minors import minor_text, numbers, parse_minor

CADENCES = ("lts", "stable", "fast")
ROW_EXAMPLE = "{{cadence: {0}, version: '{1}', min: '1.NN', max: '1.NN'}}"
_NAME = re.compile(r"(?:(lts|stable|fast|long[- ]term[- ]support)[\s:/_-]*)?v?(20\d\d(?:\.\d{1,2}){0,2})")
_MONTHLY_SINCE = (2022, 9)  # before that, LTS was YYYY.N and stable YYYY.N.M


def read_data(name: str) -> Object:
    data: Object = read_documents((Path(__file__).parent / "data" / name).read_text(), name)[0].value
    return data


class OptIn(NamedTuple):
    """A Kubernetes minor that a release supports only if the SASDeployment has this annotation."""

    minor: int
    annotation: str
    value: str


class Rank(NamedTuple):
    """Sorts releases from the oldest to the newest."""

    numbers: tuple[int, ...]
    is_lts: bool


@dataclass(frozen=True)
class ViyaRelease:
    cadence: str
    version: str
    minors: range = range(0)  # empty: not known
    confidence: str = "unsourced"
    sources: tuple[str, ...] = ()
    works_on: tuple[str, ...] = ()
    kubectl: str = ""
    opt_in: OptIn | None = None

    def __str__(self) -> str:
        return f"{self.cadence} {self.version}"

    @property
    def order(self) -> Rank:
        """An LTS is built from the stable of its number, and so comes after it. `fast` is ahead of everything."""
        version = (9999,) if self.cadence == "fast" else numbers(self.version)
        return Rank(version, is_lts=self.cadence == "lts")

    def is_from(self, version: str) -> bool:
        return self.order.numbers >= numbers(version)

    @property
    def span(self) -> str:
        return f"{minor_text(self.minors[0])} to {minor_text(self.minors[-1])}"


class Table:
    def __init__(self, own_rows: Iterable[Any] | None = None) -> None:
        """`own_rows` are those of the variable viya_cadences, or of a lookup's option `table`."""
        self.as_of, shipped = _shipped()
        self._by_name = {str(release): release for release in shipped}
        if isinstance(own_rows, (str, Mapping)):
            raise ConvoyError(
                "The table of cadences is not a list.", f"Give rows like {ROW_EXAMPLE.format('lts', '2026.09')}."
            )
        for row in own_rows or ():
            release = self._own(row)
            self._by_name[str(release)] = release
        self.releases = sorted(self._by_name.values(), key=lambda release: release.order)

    def supporting(self, minor: int) -> list[ViyaRelease]:
        """LTS first, and the newest first."""
        fitting = [release for release in reversed(self.releases) if minor in release.minors]
        return sorted(fitting, key=lambda release: release.cadence != "lts")

    def find(self, name: object, cadence: str | None = None) -> ViyaRelease:
        """A well-formed name that is not in the table gives a release of unknown range."""
        match = _NAME.fullmatch(str(name).strip().lower())
        if match and match[1]:
            cadence = match[1]
        cadence = str(cadence or "").strip().lower()
        if cadence.startswith("long"):
            cadence = "lts"
        if not match or cadence not in ("", *CADENCES):
            written = f"{cadence} {name}".strip()
            raise ConvoyError(f"'{written}' is not a Viya release.", "Write it like 'lts 2025.09'.")
        versions = _readings(match[2], isinstance(name, float), cadence)
        cadences = [cadence] if cadence else ["lts", "stable"]
        names = [f"{one} {version}" for one, version in itertools.product(cadences, versions)]
        known = [self._by_name[name] for name in names if name in self._by_name]
        if len(known) == 1:
            return known[0]
        if not known and len(names) == 1:
            return ViyaRelease(cadence, versions[0])
        options = " or ".join(f"'{option}'" for option in known or names)
        problem = f"'{name}' could mean {options}."
        if match[2].endswith(".1"):
            problem += " An unquoted version such as 2023.10 loses its last zero in YAML."
        raise ConvoyError(problem, "Write it in full, and in quotes.")

    def _own(self, row: Any) -> ViyaRelease:
        if not isinstance(row, Mapping):
            row = {}
        low = row.get("min", row.get("k8s_min"))
        high = row.get("max", row.get("k8s_max"))
        if not (row.get("cadence") and row.get("version") and low and high):
            raise ConvoyError(
                "A row of the cadence table lacks a key.", f"Write it like {ROW_EXAMPLE.format('lts', '2026.09')}."
            )
        named = self.find(row["version"], row["cadence"])
        if parse_minor(low) > parse_minor(high):
            raise ConvoyError(f"In the cadence table's row for {named}, min is above max.", "Swap them.")
        return _release(
            {"confidence": "user", **row, "cadence": named.cadence, "version": named.version, "min": low, "max": high}
        )


def _readings(version: str, was_float: bool, cadence: str) -> list[str]:
    """What a version with a one-digit month may stand for."""
    year, _sep, month = version.partition(".")
    if cadence == "fast" or len(month) != 1 or int(year) < _MONTHLY_SINCE[0]:
        if not month and cadence != "fast":
            raise ConvoyError(f"The Viya version {version} has no month.", f"Write it like '{version}.03'.")
        return [version]
    if month != "1":
        return [f"{year}.0{month}"]
    if int(year) == _MONTHLY_SINCE[0]:
        return [version, f"{year}.10"]
    return [f"{year}.10"] if was_float else [f"{year}.10", f"{year}.01"]


def _release(row: Mapping[str, Any]) -> ViyaRelease:
    minors = range(0)
    if row.get("min"):
        minors = range(parse_minor(row["min"]), parse_minor(row["max"]) + 1)
    opt_in = None
    if given := row.get("opt_in"):
        opt_in = OptIn(parse_minor(given["kubernetes"]), given["annotation"], given["value"])
    return ViyaRelease(
        cadence=row["cadence"],
        version=row["version"],
        minors=minors,
        confidence=str(row["confidence"]),
        sources=tuple(row.get("sources") or ()),
        works_on=tuple(row.get("works_on") or ()),
        kubectl=str(row.get("kubectl") or ""),
        opt_in=opt_in,
    )


@functools.cache
def _shipped() -> tuple[str, list[ViyaRelease]]:
    data = read_data("cadences.yml")
    return data["as_of"], [_release(row) for row in data["releases"]]
