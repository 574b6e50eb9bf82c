"""The ways to send a body, and what to try instead when the server turns one down for its form."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..._base import paths
from ..._base.objects import Object, clone, dig
from ..._cluster.client import JSON, Client
from ..._cluster.errors import ApiError
from ..._cluster.repeats import share_data, share_field_trees
from ..kinds import is_builtin
from ..model import Item
from ..options import WriteOptions
from ..plan import ownership
from . import patched_lists
from .draft import Draft
from .rivals import clearing_patch

APPLY, CREATE, REPLACE, STRATEGIC, MERGE = "apply", "create", "replace", "strategic-merge", "merge"
_WIRE = {
    APPLY: ("PATCH", "application/apply-patch+yaml"),
    CREATE: ("POST", JSON),
    REPLACE: ("PUT", JSON),
    STRATEGIC: ("PATCH", "application/strategic-merge-patch+json"),
    MERGE: ("PATCH", "application/merge-patch+json"),
}
_UNKNOWN_FIELD = re.compile(r"(\.[^\s:]+): field not declared in schema")


@dataclass(frozen=True)
class Write:
    form: str
    body: Object
    manager: str
    interim: bool = False  # a patch that only clears the way for the apply
    version: str = ""  # it fails with 409 unless the object is still at this resource version
    marked: bool = False  # see ownership.MARK


class Sender:
    def __init__(self, client: Client, options: WriteOptions) -> None:
        self._client, self._options = client, options
        self._unsupported: set[tuple[str, str]] = set()  # kinds and the patch forms that they lack

    def first_choice(self, item: Item, draft: Draft) -> Write:
        if draft.live is None:
            # ansible-operator's proxy adds its owner reference only to a POST.
            can_apply = draft.whole and item.ref.name and not self._client.connection.adds_owners
            form = APPLY if can_apply else CREATE
        elif self._options.replace:
            form = REPLACE
        else:
            form = APPLY if draft.whole else next(self._patch_forms(item), self._options.merge_types[-1])
        version = _version_of(draft.live) if draft.pinned or form == REPLACE else ""
        marked = not (item.document.by_apply or dig(draft.live, "metadata", ownership.MARK))
        return _exact(item, Write(form, draft.body, draft.manager, version=version, marked=marked), draft.live)

    def as_stored(self, item: Item, draft: Draft) -> Object | None:
        """What the server would make of the draft; None if it refuses that, which the real write will tell."""
        if item.resource is None:
            return None
        try:
            return self.send_adapting(item, self.first_choice(item, draft), draft.live, dry=True)[1]
        except ApiError as error:
            if error.transient and not self._options.check_mode:
                raise
            return None

    def send(self, item: Item, write: Write, dry: bool, force: bool = False) -> Object:
        method, content_type = _WIRE[write.form]
        body = {**write.body, "metadata": dict(write.body["metadata"])}
        if write.version:
            body["metadata"]["resourceVersion"] = write.version
        if write.marked and write.form == APPLY:
            body["metadata"].setdefault(ownership.MARK, "")
        query = {
            "fieldManager": write.manager,
            "dryRun": "All" if dry or self._options.check_mode else "",
            "force": "true" if force and write.form == APPLY else "",
            "fieldValidation": self._validation(item, write),
        }
        path = item.served.path(body["metadata"].get("namespace", "")) if write.form == CREATE else item.path
        reply = self._client.request(method, path, body, query, content_type)
        for warning in reply.warnings:
            item.warn(warning)
        share_field_trees(reply.body)
        share_data(reply.body, item.document.body)
        return reply.body

    def set_holders(self, item: Item, entries: list[Object], manager: str, version: str = "") -> Object:
        patch = {"metadata": {"managedFields": entries}}
        return self.send(item, Write(MERGE, patch, manager, version=version), dry=False)

    def send_adapting(self, item: Item, write: Write, live: Object | None, dry: bool) -> tuple[Write, Object]:
        """The write that the server took, and its reply. A dry run is forced, to show what would change hands."""
        while True:
            try:
                return write, self.send(item, write, dry, force=dry)
            except ApiError as error:
                instead = None if self._options.verbatim else self._instead(item, write, live, error)
                if instead is None:
                    raise
                write = instead

    def _validation(self, item: Item, write: Write) -> str:
        for_an_apply = write.form == CREATE and item.document.whole and self._client.connection.adds_owners
        if self._options.unknown_fields == "refuse" or (for_an_apply and self._options.unknown_fields == "default"):
            return "Strict"
        # To an apply this adds only a second parse on the server, for repeated keys, which we never send.
        return "Ignore" if write.form == APPLY else ""

    def _patch_forms(self, item: Item) -> Iterator[str]:
        return (form for form in self._options.merge_types if (item.ref.type, form) not in self._unsupported)

    def _instead(self, item: Item, write: Write, live: Object | None, error: ApiError) -> Write | None:
        if error.status == 415 and write.form in (STRATEGIC, MERGE):
            self._unsupported.add((item.ref.type, write.form))
            return next((replace(write, form=form) for form in self._patch_forms(item)), None)
        if (
            write.form == APPLY
            and error.malformed
            and (twice := re.search(r"\S+: duplicate entries for key \S+", str(error)))
        ):
            item.warn(
                f"server-side apply refuses {twice[0]}, so it is merged instead, "
                "and keys that you drop from its maps stay. Remove the duplicate."
            )
            return replace(write, form=MERGE if live else CREATE)
        if write.form == APPLY and error.malformed and self._options.unknown_fields == "drop":
            return _without_unknown_fields(item, write, str(error))
        if error.status == 422 and live and write.form in (APPLY, STRATEGIC) and is_builtin(item.ref):
            patch = None if "$patch" in str(write.body) else clearing_patch(write.body, live)
            if patch:
                return _exact(item, replace(write, form=STRATEGIC, body=patch, interim=write.form == APPLY), live)
        return None


def _version_of(obj: Object | None) -> str:
    return str(dig(obj, "metadata", "resourceVersion") or "")


def _exact(item: Item, write: Write, live: Object | None) -> Write:
    if write.form != STRATEGIC or not live or not is_builtin(item.ref):
        return write
    body = patched_lists.exact(write.body, live)
    return write if body is write.body else replace(write, body=body, version=_version_of(live))


def _without_unknown_fields(item: Item, write: Write, message: str) -> Write | None:
    body = clone(write.body)
    dropped = [name for name in _UNKNOWN_FIELD.findall(message) if paths.remove(body, paths.parse(name))]
    for name in dropped:
        item.warn(f"the server does not know the field {name.lstrip('.')}, so it was left out.")
    return replace(write, body=body) if dropped else None
