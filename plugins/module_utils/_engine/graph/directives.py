"""What an object's annotations say of its place in the order, in the words of other tools."""

from __future__ import annotations

import re

from ..._base.objects import Ref, dig
from ..._base.words import clip, some
from ..model import Item
from ..options import Waves

DEPENDS_ON = "config.kubernetes.io/depends-on"  # of kpt, Config Sync and cli-utils
_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook")
# Applied as a plain object, such a hook would run at once: a pre-delete Job would erase what was just installed.
_NOT_OF_A_DEPLOY = {
    *("pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success", "test-failure"),
    *("predelete", "postdelete", "syncfail"),
}
_NO_PHASES = {"crd-install", "skip"}  # Helm 2 marked its CRDs with the first; the second only speaks to Argo CD
_REFERENCE = re.compile(r"([\w.-]*)/(?:namespaces/([^/\s]*)/)?([^/\s]+)/([^/\"'\]]+)")


def annotation(item: Item, key: str) -> str:
    """Of an object that has no document, as one that is pruned, the cluster's copy is asked."""
    value = dig(item.body or item.live, "metadata", "annotations", key)
    return "" if value is None else str(value)


def references(item: Item, flaws: list[tuple[Item, str]] | None = None) -> list[Ref]:
    """What its depends-on names. An entry that is malformed is added to `flaws`, and the others still count."""
    found = []
    for entry in filter(None, map(str.strip, annotation(item, DEPENDS_ON).split(","))):
        if match := _REFERENCE.fullmatch(entry):
            group, namespace, kind, name = match.groups("")
            found.append(Ref(group, kind, namespace, name))
        elif flaws is not None:
            text = (
                f"'{clip(entry, 120)}' in its depends-on is malformed. Write GROUP/namespaces/"
                "NAMESPACE/KIND/NAME or GROUP/KIND/NAME, with commas between them. The core group is empty."
            )
            flaws.append((item, text))
    return list(dict.fromkeys(found))


def as_reference(ref: Ref) -> str:
    where = f"namespaces/{ref.namespace}/" if ref.namespace else ""
    return f"{ref.group}/{where}{ref.kind}/{ref.name}"


def has_wave(item: Item, waves: Waves) -> bool:
    return any(annotation(item, key) for key in waves)


def wave(item: Item, waves: Waves, flaws: list[tuple[Item, str]]) -> int:
    for key in waves:
        text = annotation(item, key).strip()
        if re.fullmatch(r"[+-]?[0-9]{1,18}", text):
            return int(text)
        if text and key in Waves.OF_ARGO:
            flaws.append((item, f"its sync-wave '{clip(text, 40)}' is no whole number. Write one, in quotes."))
    return 0


def hook_warning(items: list[Item]) -> list[str]:
    """One for all, if there are any."""
    hooks = [str(item.ref) for item in items if _phases(item)]
    if not hooks:
        return []
    return [
        f"{some(hooks)}: a Helm or Argo CD hook is applied here as a plain object, and is not "
        f"deleted afterwards. To have others wait for it, name it in their {DEPENDS_ON}; to run a changed Job again, "
        "set recreate_kinds: [Job]."
    ]


def why_not_applied(item: Item) -> str:
    """Empty unless it is a hook only for deletions, rollbacks or tests."""
    phases = _phases(item)
    return f"it is a hook for {' and '.join(sorted(phases))}" if phases and phases <= _NOT_OF_A_DEPLOY else ""


def _phases(item: Item) -> set[str]:
    return {phase for key in _HOOKS for phase in annotation(item, key).lower().replace(",", " ").split()} - _NO_PHASES
