"""What came of a rollback."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._base.objects import Object, Ref
from ..._base.words import clip, some
from ..model import Item

BEFORE_THE_ROLLBACK = "before the rollback, this run had made these changes:"
_HEADS = {"undone": "Rolled back", "partial": "Rolled back in part", "failed": "The rollback failed"}
_MOST_NAMES = 5


@dataclass
class Undoing:
    refusal: str = ""  # why it was not begun
    restored: list[Ref] = field(default_factory=list)
    removed: list[Ref] = field(default_factory=list)
    kept: dict[Ref, str] = field(default_factory=dict)  # as the task left them, and why
    is_whole: bool = True  # all that was kept was meant to be
    is_ready: bool = False
    trouble: str = ""  # that ended it, or why the old state is not ready
    warnings: list[str] = field(default_factory=list)

    def note_wait(self, items: list[Item]) -> None:
        troubled = [item for item in items if item.troubled]
        self.is_ready = bool(items) and not troubled
        if troubled:
            text = f"The earlier state is not ready: {some(str(item.ref) for item in troubled)}."
            first_causes = [item.causes[0] for item in troubled if item.causes]
            if first_causes:
                cause = first_causes[0]
                text += f" {cause.text} {cause.next_step}"
            self.trouble = text.strip()

    @property
    def outcome(self) -> str:
        if self.refusal or not (self.restored or self.removed or self.kept or self.trouble):
            return "skipped"
        if self.trouble:
            return "failed"
        return "undone" if self.is_whole else "partial"

    def lines(self) -> list[str]:
        if self.outcome == "skipped":
            return [f"Not rolled back: {self.refusal or 'nothing had been changed.'}"]
        acts = {"restored": self.restored, "removed": self.removed}
        done = "; ".join(f"{act} {some(map(str, refs), _MOST_NAMES)}" for act, refs in acts.items() if refs)
        head = f"{_HEADS[self.outcome]}: {done or 'there was nothing to restore or remove'}."
        if self.is_ready:
            head += " That is ready again."
        kept = [f"  Kept {ref}: {clip(why, 300)}." for ref, why in self.kept.items()]
        lines = [head, *kept[:_MOST_NAMES]]
        if len(kept) > _MOST_NAMES:
            lines.append(f"  And {len(kept) - _MOST_NAMES} more; see rollback in the result.")
        if self.trouble:
            lines.append(f"  {clip(self.trouble, 800)}")
        return lines

    def as_result(self) -> Object:
        return {
            "outcome": self.outcome,
            "restored": list(map(str, self.restored)),
            "removed": list(map(str, self.removed)),
            "kept": [{"object": str(ref), "reason": why} for ref, why in self.kept.items()],
        }
