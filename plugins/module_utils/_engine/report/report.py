"""Builds the Report of a task from what it has found. All text in it is masked and capped."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..._base import paths
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref
from ..._base.reasons import Reason
from ..._base.words import clip, count, one_line, some
from ..._base.yaml_writer import dump
from ..._cluster.errors import ApiError
from ..._kube.fields import Difference
from ..._kube.masking import Redactor, without_echoes_of
from ..explain.grouping import CauseGroup
from ..model import Act, Action, Cause, Desired, Field, Item, Status, by_manager
from ..options import Context, Options
from . import failure, plan
from .changes import Changes
from .failure import CauseReport
from .undoing import BEFORE_THE_ROLLBACK, Undoing

_MOST_WARNINGS = 12
_TAKEN, _LEFT = "{fields} from {manager}", "{fields} to {manager}"


class Section(NamedTuple):
    """Objects that a plan lists under one name, such as a release's."""

    name: str
    items: list[Item]
    heads: tuple[Object, Object] = ({}, {})  # what a diff shows of the release itself, before and after
    hides_values: bool = False


@dataclass
class Findings:
    """All that a task has found out. It is filled in on the way, so that an error can be reported with it."""

    items: list[Item] = field(default_factory=list)
    sections: list[Section] | None = None  # if they are not all one
    units: list[Item] = field(default_factory=list)  # what a failure's headline counts, if not the items
    noun: str = "object"  # for one of those
    verb: str = "applied"  # or deleted, or read
    tally: str = ""  # the message on success, if it is not to be the counts
    seconds: float = 0.0
    timed_out: bool = False
    limit: str = ""  # the option that has ended the wait, if not the timeout
    undoing: Undoing | None = None
    error: ConvoyError | None = None  # that ended the task as a whole
    remark: str = ""  # for the end of a failure's message
    warnings: list[str] = field(default_factory=list)
    drifted: set[Ref] = field(default_factory=set)  # one of those already says who had changed their fields
    notes: list[str] = field(default_factory=list)  # for the end of the plan
    rewrites: list[Object] = field(default_factory=list)
    is_only_planned: bool = False  # in a real run: the items have their Changes, and none was executed


class ObjectReport(NamedTuple):
    ref: Ref
    api_version: str
    action: Action
    status: Status
    changed: bool
    is_declared: bool  # and not merely found
    message: str
    patch: list[Difference]
    warnings: list[str]
    refusal: int  # HTTP's status, if the server has refused a request for it
    whole: Callable[[], Object]  # masked only when it is asked for


class FieldReport(NamedTuple):
    object: str
    field: str
    manager: str


@dataclass(frozen=True)
class Report:
    changed: bool
    failed: bool
    message: str
    seconds: float
    total: int
    summary: dict[str, int]  # by action and by status
    objects: list[ObjectReport]  # of a failure, only examples
    causes: list[CauseReport]
    warnings: list[str]
    plan: list[str]
    diffs: list[Object]
    taken: list[FieldReport]
    left: list[FieldReport]
    refusal: int  # HTTP's status for the first request that the server has refused
    rollback: Object | None
    rewrites: list[Object]
    first: Desired | None = field(repr=False)


class Reporter:
    def __init__(self, findings: Findings, context: Context, options: Options, redactor: Redactor) -> None:
        context = replace(context, check_mode=True, diff=False) if findings.is_only_planned else context
        self._findings, self._context, self._options, self._redactor = findings, context, options, redactor
        self._items = findings.items
        self._sections = [Section("", self._items)] if findings.sections is None else findings.sections
        shown = dict.fromkeys((*self._items, *(item for section in self._sections for item in section.items)))
        self._changes = Changes(list(shown), context, options, redactor)

    def build(self) -> Report:
        findings, error, undoing = self._findings, self._findings.error, self._findings.undoing
        changed = any(item.changed for item in (*self._items, *findings.units))
        told = self._tell_changes() if changed else []
        troubled = [item for item in self._items if item.troubled]
        limit = findings.limit or self._options.names.timeout
        groups = failure.naming(limit, self._options.names.retry, failure.ranked(troubled, findings.timed_out))
        lines = [self._redactor.mask(str(error))] if error else []
        if troubled:
            lines.append(
                failure.headline(findings.units or self._items, findings.seconds, findings.verb, findings.noun)
            )
            lines += [*failure.message(groups, self._short), *filter(None, [self._redactor.mask(findings.remark)])]
        lines += map(self._redactor.mask, undoing.lines() if undoing else ())
        failed = bool(error or (troubled and not self._options.keep_going))
        warnings = self._warnings()
        if troubled and not failed:
            warnings.append(f"continue_on_error: {lines[0]} See causes.")
        causes = groups
        if error and error.reason is not Reason.OTHER:
            causes = [CauseGroup(Cause(error.reason, error.problem, error.next_step), []), *groups]
        statuses = (cause.status for item in troubled for cause in item.causes)
        summary = self._summary()
        return Report(
            changed=changed and not findings.is_only_planned,
            failed=failed,
            message="\n".join(lines) or findings.tally or self._tally(summary),
            seconds=findings.seconds,
            total=len(self._items),
            summary=summary,
            objects=[
                self._object(item, failed) for item in (failure.examples(troubled, groups) if failed else self._items)
            ],
            causes=list(failure.records(causes, self._short, is_capped=not self._options.all_causes)),
            warnings=warnings,
            plan=told,
            diffs=list(self._diffs()) if self._context.diff and not failed else [],
            taken=self.fields((item.ref, one) for item in self._items for one in item.change.taken),
            left=self.fields((item.ref, one) for item in self._items for one in item.change.left),
            refusal=getattr(error, "status", 0) or next(filter(None, statuses), 0),
            rollback=self._redactor.mask_all(undoing.as_result()) if undoing else None,
            rewrites=findings.rewrites,
            first=self._items[0].desired if self._items else None,
        )

    def causes_of(self, items: Iterable[Item]) -> list[CauseReport]:
        return list(failure.records(failure.ranked([item for item in items if item.troubled], True), self._short))

    def fields(self, found: Iterable[tuple[Ref, Field]]) -> list[FieldReport]:
        mask = self._redactor.mask_known
        return [FieldReport(mask(str(ref)), mask(paths.render(path)), mask(manager)) for ref, (path, manager) in found]

    def _tell_changes(self) -> list[str]:
        """Of a green task, Ansible prints only warnings. So they serve for the worst where it cannot print lines."""
        findings, check_mode, tell = self._findings, self._context.check_mode, self._context.progress
        mask = self._redactor.mask_known
        head = f"plan: {findings.tally}" if check_mode else findings.tally
        lines = [head if findings.tally else plan.tally(self._items, check_mode)]
        for section in self._sections:
            found = list(map(mask, plan.dangers(section.items, self._changes, check_mode)))
            if not (check_mode or self._context.diff or section.name):
                found = [*map(mask, plan.written(section.items)), *found]
            if check_mode and not self._context.diff:
                found += plan.details(section.items, self._changes)
            lines += [line if line.startswith(" ") or not section.name else f"{section.name}: {line}" for line in found]
            if not (tell or section.name):
                findings.warnings += plan.losses(section.items, self._changes, check_mode)
        lines += map(mask, findings.notes)
        if tell and findings.undoing and findings.undoing.outcome != "skipped":
            tell(BEFORE_THE_ROLLBACK)
        if tell:
            for line in lines:
                tell(line)
        return lines

    def _diffs(self) -> Iterator[Object]:
        for name, items, heads, hides_values in self._sections:
            title, changed = f"release {name}", [item for item in items if item.changed]
            if hides_values:
                yield self._changes.outline(title, changed, heads)
                continue
            if any(heads):
                before, after = (dump(head) if head else "" for head in heads)
                yield {"before_header": title, "after_header": title, "before": before, "after": after}
            earlier = plan.predecessors(changed)
            for item in changed:
                if item in earlier:
                    yield self._changes.diff_of_successor(item, earlier[item])
                elif item not in earlier.values():
                    yield self._changes.diff(item)

    def _object(self, item: Item, is_short: bool) -> ObjectReport:
        return ObjectReport(
            item.ref,
            item.desired.api_version,
            item.action or Action.SKIPPED,
            item.status,
            item.changed,
            bool(item.body),
            self._short(self._message(item), 160 if is_short else 420),
            self._changes.of(item) if item.changed and item.desired.earlier is None else [],
            [self._warning_text(item, text) for text in item.warnings],
            next((cause.status for cause in item.causes if cause.status), 0),
            functools.partial(self._changes.whole, item),
        )

    def _message(self, item: Item) -> str:
        change = item.change
        if item.outcome.held:
            return item.outcome.held
        if item.troubled and item.causes and (item.action in (Action.FAILED, Action.SKIPPED) or not item.verdict):
            return item.causes[0].text
        parts = [item.verdict, "it is being deleted" if change.act is Act.GONE and item.live else change.note]
        if gone := self._changes.removed(item):
            parts.append(f"removed {some(gone, 6)}")
        if change.taken:
            parts.append(f"took {by_manager(change.taken, _TAKEN)}")
        if change.left:
            parts.append(f"left {by_manager(change.left, _LEFT)}")
        return "; ".join(filter(None, parts))

    def _summary(self) -> dict[str, int]:
        """`failed` counts both an object that was refused and one that failed afterwards."""
        actions = Counter(item.action or Action.SKIPPED for item in self._items)
        statuses = Counter(item.status for item in self._items)
        return {**{one.value: actions[one] for one in Action}, **{one.value: statuses[one] for one in Status}}

    def _tally(self, summary: dict[str, int]) -> str:
        verb = self._findings.verb
        # After a mere wait, "unchanged" would suggest that a Job was not started, or a Viya not updated.
        untold = ("unchecked", "unchanged") if verb == "read" else ("unchecked",)
        parts = [f"{number} {word}" for word, number in summary.items() if number and word not in untold]
        if verb == "deleted":
            parts = [part.replace("ready", "gone") for part in parts]
        return (
            f"{count(len(self._items), 'object')}: {', '.join(parts)}." if parts else "The definition holds no objects."
        )

    def _warnings(self) -> list[str]:
        findings, took = self._findings, "would take" if self._context.check_mode else "took"
        by_text: dict[str, list[str]] = {}
        for item in dict.fromkeys((*self._items, *(item for section in self._sections for item in section.items))):
            has_taken = item.change.taken and item.changed and item.ref not in findings.drifted
            taken = [f"{took} {by_manager(item.change.taken, _TAKEN)}."] if has_taken else []
            for text in (*item.warnings, *taken):
                by_text.setdefault(self._warning_text(item, text), []).append(str(item.ref))
        own = dict.fromkeys((*findings.warnings, *(findings.undoing.warnings if findings.undoing else ())))
        lines = [*map(self._redactor.mask, own), *(f"{some(names, 2)}: {text}" for text, names in by_text.items())]
        if len(lines) <= _MOST_WARNINGS:
            return lines
        return [*lines[:_MOST_WARNINGS], f"{len(lines) - _MOST_WARNINGS} more warnings are not shown."]

    def _warning_text(self, item: Item, text: str) -> str:
        return self._short(without_echoes_of(text, item.body) if item.body else text, 500)

    def _short(self, text: str, most: int) -> str:
        return clip(one_line(self._redactor.mask(text)), most)


class ServerRefusal(ConvoyError):
    """Of a request that the task as a whole needs."""

    def __init__(self, error: ApiError) -> None:
        step = "Grant this user that right." if error.status == 403 else "Run again once that is mended."
        super().__init__(f"The API server refused a request that the task needs: {error}.", step)
        self.status = error.status
