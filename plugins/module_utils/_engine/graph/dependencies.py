"""Which object needs which, by depends-on and by waves. What cannot be honoured is noted, and left out."""

from __future__ import annotations

import difflib
import functools
from collections import defaultdict
from collections.abc import Mapping

from ..._base.errors import ConvoyError
from ..._base.graphs import cycle_in, reached
from ..._base.objects import Ref, dig, new_object
from ..._base.words import some
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource, defined_by
from ..._cluster.errors import ApiError, Unreachable
from ..._kube.kinds import CRD, NAMESPACE
from ..model import Action, Item, Outcome
from ..options import Waves
from . import directives
from .directives import as_reference


class Dependencies:
    """There is no cycle in `needs`, and no object needs one of a later wave."""

    def __init__(self, items: list[Item], waves: Waves = Waves.NONE) -> None:
        self.items, self.counted = items, waves
        self.needs: dict[Item, list[Item]] = {}
        self.outside: dict[Ref, list[Item]] = defaultdict(list)  # what is not among the items, and who names it
        self.flaws: list[tuple[Item, str]] = []  # the entries that cannot be honoured
        self._by_ref = {item.ref: item for item in items}
        self._crds = {kind_defined_by(item): item for item in items if item.ref.type == CRD}
        annotated = [item for item in items if dig(item.body or item.live, "metadata", "annotations")]
        self.waves = self._waves() if any(directives.has_wave(item, waves) for item in annotated) else {}
        for item in annotated:
            self._read(item)
        self._break_cycles()

    @property
    def are_inside(self) -> bool:
        """Whether any of the items comes after another."""
        return bool(self.needs) or len(set(self.waves.values())) > 1

    @property
    def followers(self) -> list[Item]:
        """Those that come after another."""
        first = min(self.waves.values(), default=0)
        return [item for item in self.items if item in self.needs or self.wave(item) > first]

    def wave(self, item: Item) -> int:
        return self.waves.get(item, 0)

    def foundations(self, item: Item) -> list[Item]:
        """Its Namespace and its CRD, if they are among the items."""
        namespace = self._by_ref.get(Ref("", NAMESPACE, "", item.ref.namespace)) if item.ref.namespace else None
        return [found for found in (namespace, self._crds.get((item.ref.group, item.ref.kind))) if found]

    def hold_with_foundations(self) -> None:
        """An object cannot be written without its Namespace or CRD. So if that is held, the object is held too."""
        contents: dict[Item, list[Item]] = defaultdict(list)
        named = set(self.needs).union(*self.outside.values())
        if not named:
            return
        for item in self.items:
            for foundation in named.intersection(self.foundations(item)):
                contents[foundation].append(item)
        for foundation, items in contents.items():
            for needed in list(self.needs.get(foundation, ())):
                below = {needed, *reached(needed, lambda item: self.needs.get(item, ()))}
                inner = next((item for item in items if item in below), None)
                if inner:
                    self.needs[foundation].remove(needed)
                    self._flaw(
                        foundation,
                        f"its depends-on {needed.ref} forms a cycle, as {inner.ref} cannot exist without it. Remove "
                        "that entry.",
                    )
            for item in items:
                self.needs.setdefault(item, []).append(foundation)

    def find_outside(self, cluster: Cluster) -> dict[Ref, Item]:
        """The objects outside the items that are named. One that does not exist yet is awaited."""
        coming = {(one.group, one.kind): one for crd in self._crds.values() for one in defined_by(crd.body)}
        answers, found = cluster.workers.map(functools.partial(_find, cluster, coming), self.outside), {}
        for ref, answer in zip(self.outside, answers):
            meant = "" if isinstance(answer, Item) and answer.live else self._meant_by(ref)
            for item in self.outside[ref]:
                if isinstance(answer, ConvoyError):
                    text = f"its depends-on {as_reference(ref)} cannot be kept, as {answer.problem}."
                    self._flaw(item, f"{text} {meant or answer.next_step}")
                elif meant:
                    item.warn(f"its depends-on names {ref}, which does not exist yet. {meant}")
            if isinstance(answer, Item):
                found[ref] = answer
        return found

    def _meant_by(self, ref: Ref) -> str:
        akin = [item.ref for item in self.items if ref.kind.lower().startswith(item.ref.kind.lower())]
        names = difflib.get_close_matches(ref.name, [other.name for other in akin], 1, 0.8)
        return next((f"Did you mean {as_reference(other)}?" for other in akin if other.name in names), "")

    def _flaw(self, item: Item, text: str) -> None:
        self.flaws.append((item, text))

    def _waves(self) -> dict[Item, int]:
        """As in Argo CD, a Namespace or CRD goes no later than the first object that needs it."""
        waves = {item: directives.wave(item, self.counted, self.flaws) for item in self.items}
        for item in self.items:
            for foundation in self.foundations(item):
                waves[foundation] = min(waves[foundation], waves[item])
        return waves

    def _read(self, item: Item) -> None:
        for ref in directives.references(item, self.flaws):
            needed = self._by_ref.get(ref)
            if needed is None:
                self.outside[ref].append(item)
            elif self.wave(needed) > self.wave(item):
                self._flaw(item, f"its depends-on {ref} is in a later sync-wave. Correct one of the two.")
            else:
                self.needs.setdefault(item, []).append(needed)

    def _break_cycles(self) -> None:
        while cycle := cycle_in(self.needs):
            names = some((str(item.ref) for item in cycle[1:]), 6)
            what = "names itself" if len(cycle) == 2 else f"forms a cycle ({names})"
            for item, needed in zip(cycle, cycle[1:]):
                self.needs[item].remove(needed)
                self._flaw(item, f"its depends-on {what}. Remove one entry.")
        self.needs = {item: needs for item, needs in self.needs.items() if needs}


def kind_defined_by(crd: Item) -> tuple[str, str]:
    """The group and the kind."""
    spec = (crd.body or crd.live or {}).get("spec")
    return str(dig(spec, "group")), str(dig(spec, "names", "kind"))


def _find(cluster: Cluster, coming: Mapping[tuple[str, str], Resource], ref: Ref) -> Item | ConvoyError:
    try:
        resource = cluster.discovery.find_in_group(ref.group, ref.kind) or coming.get((ref.group, ref.kind))
        if resource is None:
            step = "Check the group, which has no version and is empty for the core kinds."
            return ConvoyError("the cluster serves no such kind", step)
        namespace = (ref.namespace or "NAMESPACE") if resource.namespaced else ""
        if ref != (proper := Ref(ref.group, resource.kind, namespace, ref.name)):
            return ConvoyError("that is not how such an object is named", f"Write {as_reference(proper)}.")
        live = None if resource.is_request else cluster.client.find(resource.path(ref.namespace, ref.name))
    except (ApiError, Unreachable) as error:
        if error.transient:  # to go on would be to write what may have to wait
            problem = f"Nothing was changed, since {ref}, which a depends-on names, cannot be read: {error}"
            raise ConvoyError(f"{problem.rstrip('.')}.", "Run again once it can.", error.reason) from None
        return ConvoyError(f"that cannot be read ({error})", "Check the entry, and that this user may get the object.")
    found = Item.found(
        live or new_object(resource.api_version, ref.kind, ref.name, {"namespace": ref.namespace}), resource
    )
    return Item(found.desired, Outcome(Action.UNCHANGED, live=live))
