"""One step of a role: its settings, and its way to the cluster and to the engine."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..module_utils._base.deadline import Deadline
from ..module_utils._base.errors import ConvoyError
from ..module_utils._base.findings import Finding, Level, leave_out, waive
from ..module_utils._base.invocation import HIDE_VALUES
from ..module_utils._base.objects import Object, Ref
from ..module_utils._base.private_files import replace_text
from ..module_utils._base.reasons import Reason
from ..module_utils._base.yaml_writer import dump
from ..module_utils._cluster.cluster import Cluster, connect
from ..module_utils._engine import (
    Context,
    Input,
    Manifests,
    OptionNames,
    Options,
    Policy,
    Report,
    apply,
    remove,
    wait_for,
)
from ..module_utils._kube.masking import Redactor
from ..module_utils._kube.secrets import with_texts
from ..module_utils._stack.parts import Stack
from ..module_utils._stack.task import deploy_stack
from ..module_utils._translate.results import as_result
from ..module_utils._translate.stacks import of_stack
from ._settings.model import Settings, Site


class BatchFailed(ConvoyError):
    """Its result is the step's."""

    def __init__(self, result: Object) -> None:
        reasons = (Reason(cause["reason"]) for cause in result.get("causes") or ())
        super().__init__(result["msg"], reason=next(reasons, Reason.OTHER))
        self.result = result


_PREFLIGHT = "preflight.json"
_IDLE = "There was nothing to do."
_USUAL, _AUTO = Options(), Policy()


@dataclass(frozen=True)
class Run:
    settings: Settings
    validate: Callable[[str, Object, Object], Object]  # Ansible's check of a module's arguments, which we cannot import
    check_mode: bool = False
    diff: bool = False
    progress: Callable[[str], None] | None = None
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    diffs: list[Object] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)  # those of the notes that the user has already seen

    @property
    def changed(self) -> bool:
        return bool(self.changes)

    def at(self, site: Site) -> Run:
        """The same step from here on, with its settings resolved."""
        return replace(self, settings=site)

    @functools.cached_property
    def redactor(self) -> Redactor:
        settings = self.settings
        redactor = Redactor(settings.secrets, settings.vaulted)
        redactor.learn_names(Ref("", "", "", name) for name in settings.public_names)
        return redactor

    @contextlib.contextmanager
    def cluster(self, seconds: float = 60) -> Iterator[Cluster]:
        with connect(self.settings.connection, self.settings.env, 16, Deadline(seconds), self.progress) as cluster:
            yield cluster

    def apply(
        self,
        what: str,
        objects: Sequence[Object],
        namespace: str = "",
        options: Options = _USUAL,
        policy: Policy = _AUTO,
        apply_set: str = "",
        prune: bool = False,
    ) -> Report:
        """`what` names the objects in the step's message."""
        manifests = Manifests(Input(list(objects), namespace=namespace), policy, apply_set, prune)
        return self._take(what, apply(manifests, _named(options), self._context()))

    def patch(self, what: str, patches: Sequence[Object], namespace: str = "", options: Options = _USUAL) -> Report:
        """Of objects that exist, whoever holds the fields."""
        given = Input(list(patches), namespace=namespace, is_whole=lambda body, origin: False)
        manifests = Manifests(given, Policy(on_conflict="take", creates=False))
        return self._take(what, apply(manifests, _named(options), self._context()))

    def remove(self, what: str, objects: Sequence[Object], namespace: str = "", options: Options = _USUAL) -> Report:
        manifests = Manifests(Input(list(objects), namespace=namespace))
        return self._take(what, remove(manifests, _named(options), self._context()))

    def wait(self, what: str, given: Input, options: Options = _USUAL, kinds: Sequence[str] = ()) -> Report:
        return self._take(what, wait_for(given, _named(options), self._context(), kinds))

    def deploy(self, what: str, stack: Stack, options: Options) -> Report:
        found = deploy_stack(stack, _named(options), self._context())
        return self._take(what, found.report, of_stack(found))

    def aside(self, check_mode: bool = False) -> Run:
        """For work whose notes, warnings and changes are not this step's."""
        return Run(self.settings, self.validate, check_mode)

    def _context(self) -> Context:
        settings, progress = self.settings, self.tell if self.progress else None
        hidden, hides_values = (*settings.secrets, *settings.vaulted), bool(settings.env.get(HIDE_VALUES))
        return Context(settings.connection, settings.env, self.check_mode, self.diff, progress, hidden, hides_values)

    def _take(self, what: str, report: Report, result: Object | None = None) -> Report:
        self.changes.extend([what] if report.changed else [])
        self.warnings.extend(report.warnings)
        self.diffs.extend(map(_in_lines, report.diffs))
        if report.failed:
            raise BatchFailed({**(result or as_result(report)), "msg": f"{what}: {report.message}"})
        is_only_planned = self.check_mode and report.changed  # the counts are in the past tense
        self.notes.append(f"{what}{' (check mode)' if is_only_planned else ''}: {report.message}")
        return report

    def did(self, note: str) -> None:
        self.changes.append(note)
        self.notes.append(note)

    def tell(self, line: str) -> None:
        if self.progress:
            self.progress(self.redactor.mask_known(line))

    def heed(self, findings: Iterable[Finding]) -> None:
        """For a step that may run without its preflight: it stops for a failure that is not waived or skipped."""
        kept = waive(leave_out(findings, self.settings.preflight_skip), self.settings.preflight_waive)
        told: dict[Level, list[str]] = {level: [] for level in Level}
        for finding in kept:
            told[finding.level].append(f"{finding.message} {finding.fix}".strip())
        if told[Level.FAIL]:
            raise ConvoyError("\n".join(told[Level.FAIL]))
        self.warnings.extend([*told[Level.WARN], *told[Level.UNKNOWN]])
        self.notes.extend(told[Level.PASS])

    def warn(self, warnings: Iterable[str]) -> None:
        """Unless the play's preflight has done so."""
        self.warnings.extend(warning for warning in warnings if warning not in self._checked())

    def _checked(self) -> str:
        return " ".join(finding.message for finding in self.preflight_findings or ())

    def announce(self, changes: Iterable[Finding]) -> None:
        """What is about to happen: at once, while it can still be stopped, unless the play's preflight has said it."""
        checked = self._checked()
        for change in changes:
            line = f"{change.message} {change.fix}".strip()
            if change.level is Level.PASS:
                self.notes.append(line)
            elif change.message in checked:
                self.notes.append(line)
                self.printed.append(line)
            else:
                self.note_at_once(line)

    def note_at_once(self, note: str) -> None:
        self.notes.append(note)
        self.printed.append(note)
        self.tell(note)

    @property
    def preflight_findings(self) -> list[Finding] | None:
        """None if no preflight has run for this site in this play."""
        path = self.in_play / _PREFLIGHT
        if not path.exists():
            return None
        return [Finding(**{**record, "level": Level(record["level"])}) for record in json.loads(path.read_text())]

    def keep_preflight_findings(self, findings: Iterable[Finding]) -> None:
        self.in_play.mkdir(0o700, parents=True, exist_ok=True)
        replace_text(str(self.in_play / _PREFLIGHT), json.dumps([finding.as_record() for finding in findings]))

    @property
    def in_play(self) -> Path:
        """A private folder for this Viya alone, since one play may deploy several. It may not exist yet."""
        which = f"{self.settings.site} {self.settings.deploy_dir}"
        return self.settings.scratch / hashlib.sha256(which.encode()).hexdigest()[:16]

    def perform(self, step: Step) -> Object:
        try:
            result = {"msg": "", **(step(self) or {})}
            if self.printed and not result["msg"]:
                result["table"] = "\n".join(f"  {note}" for note in self.notes if note not in self.printed)
            result["msg"] = result["msg"] or "\n".join(self.notes) or _IDLE
            if self.diffs:
                result["diff"] = self.diffs
        except BatchFailed as failure:
            result = failure.result
        except ConvoyError as error:
            result = {"failed": True, "msg": str(error)}
        words: Object = {key: result[key] for key in ("msg", "table") if key in result}
        words["warnings"] = list(dict.fromkeys(self.warnings))
        return {**result, "changed": self.changed, **with_texts(words, self.redactor.mask_known)}


Step = Callable[[Run], Object | None]


def _in_lines(diff: Object) -> Object:
    """Ansible would show a mapping as JSON, in which a whole file is one line."""
    sides = {key: diff[key] for key in ("before", "after") if isinstance(diff.get(key), dict)}
    return {**diff, **{key: dump(side) if side else "" for key, side in sides.items()}}


def _named(options: Options) -> Options:
    """A role has no give_up_after, unless a step says by which variable."""
    names = options.names._replace(retry="deploy again")
    is_usual = names.give_up_after == OptionNames().give_up_after
    return replace(options, names=names._replace(give_up_after="") if is_usual else names)


def check_variables(run: Run) -> None:
    """The step behind the entry point `variables`. It reaches no cluster."""
    run.heed(run.settings.findings)
    run.notes.append("The variables are sound.")


def nothing_to_do(why: str) -> Object:
    """The result of a step that does not apply."""
    return {"skipped": True, "msg": why}


def sum_up(results: Sequence[Object]) -> Object:
    """One result for a whole role, from those of its steps in order. It ends with the first that has failed."""
    ran = [result for result in results if result and not result.get("skipped")]
    changed = False
    for result in ran:
        changed = changed or bool(result.get("changed"))
        if result.get("failed"):
            return {**result, "changed": changed}
    lines = []
    diffs: list[Object] = []
    warnings: list[str] = []
    for result in ran:
        lines += [line for line in result["msg"].splitlines() if line != _IDLE]
        diffs += result.get("diff") or ()
        warnings += result.get("warnings") or ()
    whole = {"changed": changed, "failed": False, "msg": "\n".join(dict.fromkeys(lines)) or _IDLE}
    if diffs:
        whole["diff"] = diffs
    if warnings:
        whole["warnings"] = warnings
    return whole
