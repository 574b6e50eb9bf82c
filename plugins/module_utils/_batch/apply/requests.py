"""The ways to send a body, and what to try instead when the server turns one down for its form."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..._base import paths
from ..._base.objects import Object, clone
from ..._cluster.client import JSON, Client
from ..._cluster.errors import ApiError
from ..kinds import is_builtin
from ..model import Item
from ..options import WriteOptions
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


class Sender:
    def __init__(self, client: Client, options: WriteOptions) -> None:
        self._client, self._options = client, options
        self._unsupported: set[tuple[str, str]] = set()  # kinds and the patch forms that they lack

    def first_choice(self, item: Item, draft: Draft) -> Write:
        if draft.live is None:
            form = APPLY if draft.whole and item.ref.name else CREATE
        elif self._options.replace:
            form = REPLACE
        else:
            form = APPLY if draft.whole else next(self._patch_forms(item), self._options.merge_types[-1])
        return Write(form, draft.body, draft.manager)

    def send(self, item: Item, write: Write, dry: bool, force: bool = False, version: str = "") -> Object:
        """`version` makes the write fail with 409 unless the object is still at that resource version."""
        method, content_type = _WIRE[write.form]
        body = (
            {**write.body, "metadata": {**write.body["metadata"], "resourceVersion": version}}
            if version
            else write.body
        )
        query = {
            "fieldManager": write.manager,
            "dryRun": "All" if dry or self._options.check_mode else "",
            "force": "true" if force and write.form == APPLY else "",
            "fieldValidation": self._validation(write),
        }
        path = item.served.path(body["metadata"].get("namespace", "")) if write.form == CREATE else item.path
        reply = self._client.request(method, path, body, query, content_type)
        for warning in reply.warnings:
            item.warn(warning)
        return reply.body

    def send_adapting(
        self, item: Item, write: Write, live: Object | None, dry: bool, version: str = ""
    ) -> tuple[Write, Object]:
        """The write that the server took, and its reply. A dry run is forced, to show what would change hands."""
        while True:
            try:
                return write, self.send(item, write, dry, force=dry, version=version)
            except ApiError as error:
                instead = self._instead(item, write, live, error)
                if instead is None:
                    raise
                write = instead

    def _validation(self, write: Write) -> str:
        if self._options.unknown_fields == "refuse":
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
            return Write(STRATEGIC, patch, write.manager, interim=write.form == APPLY) if patch else None
        return None


def _without_unknown_fields(item: Item, write: Write, message: str) -> Write | None:
    body = clone(write.body)
    dropped = [name for name in _UNKNOWN_FIELD.findall(message) if paths.remove(body, paths.parse(name))]
    for name in dropped:
        item.warn(f"the server does not know the field {name.lstrip('.')}, so it was left out.")
    return replace(write, body=body) if dropped else None
