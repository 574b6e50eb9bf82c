"""Whether an object that cannot be changed in place may be deleted and created again."""

from __future__ import annotations

from dataclasses import replace

from ..._base.objects import Object
from ..._cluster.client import Client
from ..._cluster.errors import ApiError
from ..kinds import JOB
from ..model import Cause, Item
from ..options import WriteOptions
from ..plan import ownership
from .draft import Draft
from .holds_data import DataGuard
from .refusals import Refused
from .requests import CREATE, Sender


class Recreation:
    def __init__(self, client: Client, options: WriteOptions, sender: Sender) -> None:
        self._guard, self._options, self._sender = DataGuard(client), options, sender

    def require_safe(self, item: Item, live: Object, draft: Draft, why: str) -> None:
        obstacle = self._guard.reason(item.ref, live)
        step = "Restore the earlier value, or move its data and delete it."
        if not obstacle and (self._options.state == "patched" or self._may_be_a_fragment(item, live)):
            obstacle, step = "a patch is not all of it", "Give the whole object, with apply: true and state: present."
        if obstacle:
            raise Refused(
                Cause(f"{item.ref} was not written: {why}. It is never recreated, as {obstacle}.", step, fatal=True)
            )
        if not self._options.recreate:
            step = "Set recreate: true to delete it and create it again, or restore the earlier value."
            raise Refused(Cause(f"{item.ref} ({item.document.origin}) was not written: {why}.", step, fatal=True))
        self._check_replacement(item, draft)

    def _may_be_a_fragment(self, item: Item, live: Object) -> bool:
        """A patch replaces only an object that it plainly is all of, or a Job or Pod of its own making."""
        body = item.document.body
        if item.document.whole or item.ref.type in (JOB, "Pod"):
            return not item.document.whole and ownership.applied_by(live, self._options.manager) is not None
        undeclared = set(live) - set(body) - {"status", "type"} or set(live.get("data") or ()) - set(
            body.get("data") or ()
        )
        return bool(undeclared) or "spec" in live

    def _check_replacement(self, item: Item, draft: Draft) -> None:
        """The server validates and admits before it looks at the name, so "already exists" means valid."""
        try:
            self._sender.send(item, replace(self._sender.first_choice(item, draft), form=CREATE), dry=True)
        except ApiError as error:
            in_own_use = error.status == 422 and all("already allocated" in str(c.get("message")) for c in error.causes)
            if error.reason != "AlreadyExists" and not (error.causes and in_own_use):
                raise
