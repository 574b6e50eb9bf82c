"""How a difference between a document and the live object is to be settled."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from .._base.objects import Object, Ref


class Form(Enum):
    """Of a request that writes."""

    APPLY = "apply"
    CREATE = "create"
    REPLACE = "replace"
    STRATEGIC = "strategic-merge"
    MERGE = "merge"
    DELETE = "delete"


class UnknownFields(Enum):
    REFUSE = auto()
    DROP = auto()  # with the server's warning


class Restarts(Enum):
    """For which changes of a Secret or ConfigMap the workloads that read it are rolled."""

    NEVER = auto()
    READ_ONCE = auto()  # those that a running Pod never sees
    OWN_VOLUMES = auto()  # also the task's own, where they are mounted


class Writer(Enum):
    """Who executes a Change."""

    WE = auto()
    NOBODY = auto()  # the object is only awaited
    ANOTHER = auto()  # a tool with rights and ways of its own, for which we only rehearse
    HELM_APPLYING = auto()  # on the server, as Helm 4 does
    HELM_PATCHING = auto()  # by what differs from its last manifest, as Helm 3 does


@dataclass(frozen=True)
class Policy:
    manager: str = "convoy"
    writer: Writer = Writer.WE
    on_conflict: str = "auto"  # or take, keep, fail
    preserve: Sequence[Object] = ()
    creates: bool = True  # otherwise only what exists is patched
    replaces: bool = False  # with a PUT
    patch_forms: tuple[Form, ...] = (Form.STRATEGIC, Form.MERGE)
    unknown_fields: UnknownFields = UnknownFields.REFUSE
    recreate: bool = False
    recreate_kinds: tuple[str, ...] = ()
    restarts: Restarts = Restarts.READ_ONCE
    drops_fields: bool = False  # a CRD may lose some that its objects use
    wakes: bool = False  # a workload at 0 that declares no replicas gets 1
    spares_manifests: bool = False  # an inline document that has only ever added to one stays a patch
    hides_values: bool = False  # all of them, as those of a chart may be secret
    set_id: str = ""
    create_only: Sequence[Object] = ()  # each with a kind, and perhaps a name
    heir_of: frozenset[str] = frozenset()  # the sets, by id, and the releases whose objects may move here

    def is_create_only(self, ref: Ref) -> bool:
        return any(is_named_by(rule, ref) for rule in self.create_only)

    def may_recreate(self, ref: Ref) -> bool:
        return self.recreate or any(map(ref.is_a, self.recreate_kinds))

    @property
    def patch_manager(self) -> str:
        return f"{self.manager}-patch"

    @property
    def inline_manager(self) -> str:
        """Only found on objects that release 1.1 wrote."""
        return f"{self.manager}-inline"

    @property
    def own_managers(self) -> tuple[str, ...]:
        return self.manager, self.patch_manager, self.inline_manager


def is_named_by(rule: Object, ref: Ref) -> bool:
    return ref.is_a(rule["kind"]) and rule.get("name") in (None, ref.name)


def unused_rules(rules: Sequence[Object], refs: Collection[Ref]) -> list[str]:
    """In words. A misspelt create_only would let each run overwrite the password."""
    return [
        f"{rule['kind']} {rule.get('name') or ''}".strip()
        for rule in rules
        if not any(is_named_by(rule, ref) for ref in refs)
    ]
