"""Which object needs which, by depends-on and by waves. What cannot be honoured becomes a warning, and is left out."""

from __future__ import annotations

import graphlib
from collections import defaultdict

from ..._base.objects import Ref, dig
from ..._base.words import some
from ..kinds import CRD, NAMESPACE
from ..model import Item
from . import directives


class Dependencies:
    """There is no cycle in `needs`, and no object needs one of a later wave."""

    def __init__(self, items: list[Item], sync_waves: bool) -> None:
        self.items = items
        self.needs: dict[Item, list[Item]] = {}
        self.outside: dict[Ref, list[Item]] = defaultdict(list)  # what is not among the items, and who names it
        self._by_ref = {item.ref: item for item in items}
        self._crds = {defined_by(item): item for item in items if item.ref.type == CRD}
        self.waves = self._waves() if sync_waves else {}
        for item in items:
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
                below = {needed, *self._all_needs(needed)}
                inner = next((item for item in items if item in below), None)
                if inner:
                    self.needs[foundation].remove(needed)
                    foundation.flaw(
                        f"its depends-on {needed.ref} forms a cycle, as {inner.ref} cannot exist without it, and that "
                        "entry is ignored. Remove it."
                    )
            for item in items:
                self.needs.setdefault(item, []).append(foundation)

    def _waves(self) -> dict[Item, int]:
        """As in Argo CD, a Namespace or CRD goes no later than the first object that needs it."""
        waves = {item: directives.wave(item) for item in self.items}
        for item in self.items:
            for foundation in self.foundations(item):
                waves[foundation] = min(waves[foundation], waves[item])
        return waves

    def _read(self, item: Item) -> None:
        for ref in directives.references(item):
            needed = self._by_ref.get(ref)
            if needed is None:
                self.outside[ref].append(item)
            elif self.wave(needed) > self.wave(item):
                item.flaw(f"its depends-on {ref} is ignored, as that is in a later sync-wave. Correct one of the two.")
            else:
                self.needs.setdefault(item, []).append(needed)

    def _break_cycles(self) -> None:
        while cycle := _find_cycle(self.needs):
            names = some((str(item.ref) for item in cycle[1:]), 6)
            what = "names itself" if len(cycle) == 2 else f"forms a cycle ({names})"
            for item, needed in zip(cycle, cycle[1:]):
                self.needs[item].remove(needed)
                item.flaw(f"its depends-on {what}, and that entry is ignored. Remove it.")
        self.needs = {item: needs for item, needs in self.needs.items() if needs}

    def _all_needs(self, item: Item) -> set[Item]:
        found: set[Item] = set()
        pending = [item]
        while pending:
            new = [needed for needed in self.needs.get(pending.pop(), ()) if needed not in found]
            found.update(new)
            pending += new
        return found


def defined_by(crd: Item) -> tuple[str, str]:
    """The group and the kind."""
    spec = (crd.document.body or crd.live or {}).get("spec")
    return str(dig(spec, "group")), str(dig(spec, "names", "kind"))


def _find_cycle(needs: dict[Item, list[Item]]) -> list[Item]:
    """Each item in it needs the next, and the last is the first again."""
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []
