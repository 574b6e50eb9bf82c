"""What a run has done, or would do, in lines for a person: the dangerous acts first, and all of it capped."""

from __future__ import annotations

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..._base import paths
from ..._base.paths import MISSING
from ..._base.words import clip, count, one_line, some
from ..._kube.fields import Difference
from ..graph.directives import why_not_applied
from ..model import CHANGES, Act, Action, Item, Status
from .changes import Changes

_MOST_NAMES = 20
_MOST_LINES = 120
_MOST_OF_ONE = 24  # lines for one object
_MOST_OF_A_FILE = 12  # lines for one long text in it
_WIDTH = 100
_HASHED = re.compile(r"(.+)-[a-z0-9]{10}")  # as kustomize and append_hash name them
_NOT_GONE = "not gone"
_TALLY_ORDER = (*(action.value for action in Action), _NOT_GONE)
_ACTS = {Act.DELETE: "would delete", Act.RECREATE: "would recreate", Act.RESTART: "would restart"}


def tally(items: list[Item], check_mode: bool) -> str:
    words = Counter(_NOT_GONE if _stays(item) else (item.action or Action.SKIPPED).value for item in items)
    numbers = ", ".join(f"{words[word]} {word}" for word in _TALLY_ORDER if words[word])
    line = f"{count(len(items), 'object')}: {numbers}"
    return f"plan for {line}" if check_mode else line


def written(items: list[Item]) -> list[str]:
    """For a real run. The other acts are among the dangers."""
    by_word: dict[str, list[str]] = {}
    for item in (item for item in items if item.changed and item.change.act in (Act.CREATE, Act.UPDATE)):
        by_word.setdefault(item.change.act.value, []).append(str(item.ref))
    return [f"{word} {some(names, 5)}" for word, names in by_word.items()]


def _stays(item: Item) -> bool:
    return item.action in (Action.DELETED, Action.PRUNED) and item.troubled


def losses(items: list[Item], changes: Changes, check_mode: bool) -> list[str]:
    """What a run takes away without being told to by name: fields, and pruned objects."""
    removes, prunes = ("would remove", "would prune") if check_mode else ("removed", "pruned")
    by_fields: dict[str, list[str]] = {}
    for item in items:
        if gone := changes.removed(item):
            by_fields.setdefault(some(gone, 10), []).append(str(item.ref))
    found = [f"{removes} from {some(names)}: {gone}" for gone, names in by_fields.items()]
    if len(found) > _MOST_NAMES:
        found[_MOST_NAMES:] = [f"and {count(len(found) - _MOST_NAMES, 'more such line')}; see objects in the result"]
    if pruned := [str(item.ref) for item in items if item.action is Action.PRUNED and not item.troubled]:
        found.append(f"{prunes} {some(pruned, _MOST_NAMES)}")
    return found


def dangers(items: list[Item], changes: Changes, check_mode: bool) -> list[str]:
    """These name no value."""
    lines = losses(items, changes, check_mode)
    done = [item for item in items if item.action in CHANGES and not _stays(item)]
    for act, conditional in _ACTS.items():
        by_word: dict[str, list[str]] = {}
        for item in (item for item in done if item.change.act is act):
            by_word.setdefault(conditional if check_mode else _in_the_past(item), []).append(str(item.ref))
        lines += [f"{word} {some(names, _MOST_NAMES)}" for word, names in by_word.items()]
    return [*lines, *_rulings(items, check_mode)]


def _in_the_past(item: Item) -> str:
    """Only a wait shows that Pods have been replaced."""
    is_under_way = item.change.act is Act.RESTART and item.status is not Status.READY
    return "began to restart" if is_under_way else item.change.act.value


def _rulings(items: list[Item], check_mode: bool) -> list[str]:
    """The data that goes with what is deleted, and what stays or is passed over, with the reason."""
    lines = []
    grouped: dict[tuple[str, str], list[str]] = {}
    for item in items:
        ruling = item.change.ruling
        if ruling and ruling.takes and item.changed:
            takes = some(map(str, ruling.takes), _MOST_NAMES)
            lines.append(f"with {item.ref} {'would go' if check_mode else 'goes'} {takes}")
        elif ruling and ruling.keep:
            grouped.setdefault(("would keep" if check_mode else "kept", ruling.why), []).append(str(item.ref))
        elif item.action is Action.SKIPPED and (why := why_not_applied(item)):
            grouped.setdefault(("would skip" if check_mode else "skipped", why), []).append(str(item.ref))
    lines += [f"{verb} {some(names, _MOST_NAMES)}: {why}" for (verb, why), names in grouped.items()]
    return _capped(lines)


def details(items: list[Item], changes: Changes) -> list[str]:
    """For check mode."""
    earlier = predecessors(items)
    created = [str(item.ref) for item in items if item.action is Action.CREATED and item not in earlier]
    lines = [f"would create {some(created, _MOST_NAMES)}"] if created else []
    untried: dict[str, list[str]] = {}
    for item in (item for item in items if item.changed and not item.change.is_tried and item.change.note):
        untried.setdefault(item.change.note, []).append(str(item.ref))
    lines += _capped([f"{some(names, 5)}: {note}" for note, names in untried.items()], _MOST_NAMES)
    updated = [item for item in items if item.action is Action.UPDATED or item in earlier]
    for index, item in enumerate(updated):
        if len(lines) >= _MOST_LINES:
            return [*lines, f"and {count(len(updated) - index, 'more object')}; see patch in the result's objects"]
        if old := earlier.get(item):
            before, _ = changes.sides(old)
            _, after = changes.sides(item)
            found = changes.between(item, {**before, "metadata": after["metadata"]}, after)
            lines.append(f"would replace {old.ref} with {item.ref.name}")
        else:
            found, is_recreated = changes.of(item), item.change.act is Act.RECREATE
            if found or not is_recreated:  # that it is recreated is among the dangers
                lines.append(f"would {'change' if is_recreated else 'update'} {item.ref}")
        lines += _fields(found)
    return lines


def _fields(changes: list[Difference]) -> list[str]:
    lines: list[str] = []
    for change in changes:
        lines += _described(change)
    return [f"    {line}" for line in _capped(lines, _MOST_OF_ONE)]


def predecessors(items: list[Item]) -> dict[Item, Item]:
    """For a new ConfigMap or Secret whose name ends in a hash, the pruned one whose place it takes."""

    def stem(item: Item) -> object:
        match = _HASHED.fullmatch(item.ref.name) if item.ref.type in ("ConfigMap", "Secret") else None
        return item.ref._replace(name=match[1]) if match else None

    pruned = {stem(item): item for item in items if item.action is Action.PRUNED and stem(item)}
    return {item: pruned[stem(item)] for item in items if item.action is Action.CREATED and stem(item) in pruned}


def _described(change: Difference) -> Iterator[str]:
    name, old, new = clip(paths.render(change.path), 2 * _WIDTH), change.old, change.new
    if new is MISSING or old is MISSING:
        verb, value = ("removed", old) if new is MISSING else ("added", new)
        yield f"{name}: {verb}" if _is_hidden(value) else f"{name}: {verb} {_value(value)}"
    elif _is_hidden(old) and _is_hidden(new):
        yield f"{name}: changed"
    elif isinstance(old, str) and isinstance(new, str) and ("\n" in old + new or len(old + new) > 2 * _WIDTH):
        yield f"{name}:"
        yield from (f"  {line}" for line in _capped(list(_changed_lines(old, new)), _MOST_OF_A_FILE))
    else:
        yield f"{name}: {_value(old)} -> {_value(new)}"


def _changed_lines(old: str, new: str) -> Iterator[str]:
    diff = list(difflib.unified_diff(_pieces(old), _pieces(new), n=0, lineterm=""))
    changed = [line for line in diff[2:] if not line.startswith("@")]  # without the headers of the files and hunks
    for line in changed:
        sign, text = line[0], line[1:]
        yield f"{sign} {clip(one_line(text), 2 * _WIDTH)}"
    if not changed:
        yield "only in what is hidden, or in line ends"


def _pieces(text: str) -> list[str]:
    """A file that is one long line, as JSON often is, is cut at its commas."""
    return text.splitlines() if "\n" in text.strip() else text.split(",")


def _is_hidden(value: Any) -> bool:
    if isinstance(value, (dict, list)):
        children = value.values() if isinstance(value, dict) else value
        return bool(children) and all(map(_is_hidden, children))
    return isinstance(value, str) and bool(re.fullmatch(r"\[hidden(, \w+)?\]", value))


def _value(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False), _WIDTH)


def _capped(lines: list[str], most: int = _MOST_LINES) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"and {len(lines) - most} more lines"]
