"""One entry for each cause, with the objects that it holds up; the most telling first."""

from __future__ import annotations

from ..model import Cause, Item


def group_causes(items: list[Item], fatal_first: bool = False) -> list[tuple[Cause, list[Item]]]:
    groups: dict[str, tuple[Cause, list[Item]]] = {}
    for item in items:
        for cause in item.causes:
            first, members = groups.setdefault(cause.identity, (cause, []))
            if item not in members[-1:]:
                members.append(item)
            if cause.log and not first.log:
                groups[cause.identity] = cause, members

    def rank(group: tuple[Cause, list[Item]]) -> tuple[bool, bool, int, bool]:
        cause, members = group
        return cause.vague, fatal_first and not cause.fatal, -len(members), not cause.fatal

    return sorted(groups.values(), key=rank)
