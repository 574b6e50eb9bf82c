"""The Lease that keeps two runs from writing one apply set or stack at the same time.

A run reads it before it plans, and takes it only if the plan has something to write. The Lease's resource version then
shows whether another run has come in between, in which case the plan is made again.
"""

from __future__ import annotations

import contextlib
import os
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timezone
from typing import TypeVar

from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, dig, epoch, new_object, number
from ..._base.reasons import Reason
from ..._base.words import clip, one_line
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError, Unreachable, Unusable, unless_refused
from ..._kube.kinds import LEASES
from ..plan.requests import version_of

SECONDS = 15  # after its last renewal, a Lease is free
_RENEW_SECONDS = 4.0
_POLL_SECONDS = 0.5
_REQUEST_SECONDS = 4.0
_CLOCK_SLACK = 2.0  # two runs know the server's time to about a second each
_Plan = TypeVar("_Plan")


class Lease:
    def __init__(self, cluster: Cluster, record: Ref, field_manager: str, noun: str, warnings: list[str]) -> None:
        """It has the name and the namespace of the record. `noun` says of what."""
        self._noun = noun
        self._client, self._deadline, self._warnings = cluster.client, cluster.deadline, warnings
        self._ref = Ref(LEASES.group, LEASES.kind, record.namespace, record.name)
        self._path, self._query = LEASES.path(record.namespace, record.name), {"fieldManager": field_manager}
        self._identity = f"{os.uname().nodename}, process {os.getpid()} ({secrets.token_hex(3)})"
        self._lock, self._done = threading.RLock(), threading.Event()
        self._seen: Object | None = None  # as it was when the plan began
        self._held: Object | None = None
        self._renewed_at = 0.0
        self._is_waived = False  # this user cannot take it
        self._lost_to = ""
        self._seen_spec: Object | None = None  # as another holds it
        self._seen_since = 0.0
        self.guarded = replace(cluster, client=cluster.client.guarded(self._before_write))

    def covering(self, plan: Callable[[], tuple[_Plan, bool]], tell: Callable[[str], None]) -> _Plan:
        """A plan that no other run has overlapped. `plan` also says whether it has anything to write."""
        while True:
            self._await_free(tell)
            planned, will_write = plan()
            try:
                if self._take() if will_write else version_of(self._read()) == version_of(self._seen):
                    return planned
            except (ApiError, Unreachable):
                if self._deadline.passed:
                    raise

    def release(self, for_good: bool = False) -> None:
        """It stays, without a holder, so that its version tells of this run. If that fails, it expires."""
        self._done.set()
        with self._lock, self._as_far_as_allowed():
            if self._held and for_good:
                self._request("DELETE", self._path, {"preconditions": {"resourceVersion": version_of(self._held)}})
            elif self._held:
                self._renew(holder=None)
            self._held = None

    def _await_free(self, tell: Callable[[str], None]) -> None:
        told = ""
        while obstacle := self._obstacle():
            if self._deadline.passed:
                step = f"Run again once that is over, or raise wait_timeout. A killed run's is free after {SECONDS} s."
                raise ConvoyError(f"{obstacle}, so nothing was written.", step, Reason.LOCKED)
            if told != obstacle:
                told = obstacle
                tell(f"waiting: {told}")
            self._deadline.sleep(_POLL_SECONDS)

    def _obstacle(self) -> str:
        try:
            found = self._seen = self._read()
        except (ApiError, Unreachable) as error:
            return f"{self._ref}, which guards this {self._noun}, cannot be read ({str(error).rstrip('.')})"
        if found and dig(found, "spec", "holderIdentity") != self._identity and not self._is_free(found):
            return f"{self._ref} shows that another run is writing this {self._noun}: {_holder_of(found)}"
        return ""

    def _read(self) -> Object | None:
        """That this user may not is told only if there is something to write."""
        with unless_refused():
            return self._find()
        return None

    def _before_write(self) -> None:
        """A run whose plan had nothing to write may still come to prune."""
        with self._lock:
            if self._done.is_set():
                raise Unusable("The run has ended.")
            if not (self._held or self._lost_to or self._take()):
                problem = f"Another run has taken {self._ref} since this one read the {self._noun}."
                raise Unusable(problem, "The rest was not written. Run again.", Reason.LOCKED)
            self._require_still_ours()

    def _take(self) -> bool:
        """Whether this run may write: with the Lease as it was last seen, or because there can be none."""
        if self._held or self._is_waived:
            return True
        now = self._timestamp()
        spec = {"holderIdentity": self._identity, "leaseDurationSeconds": SECONDS, "acquireTime": now, "renewTime": now}
        try:
            if self._seen:
                self._held = self._request("PUT", self._path, {**self._seen, "spec": spec})
            else:
                lease = new_object(LEASES.api_version, LEASES.kind, self._ref.name, spec=spec)
                self._held = self._request("POST", LEASES.path(self._ref.namespace), lease)
        except ApiError as error:
            if error.transient:
                raise
            if error.status == 409 or (error.status == 404 and self._seen):
                return self._is_ours_after_all()
            self._do_without(error)
        self._keep_alive()
        return True

    def _is_ours_after_all(self) -> bool:
        """The reply to our own write may have been lost."""
        try:
            found = self._find()
        except ApiError as error:
            if error.transient:
                raise
            self._do_without(error)
            return True
        self._held = found if dig(found, "spec", "holderIdentity") == self._identity else None
        self._keep_alive()
        return bool(self._held)

    def _keep_alive(self) -> None:
        """An outage does not end the run. Only another holder does, and only at the next write."""

        def keep() -> None:
            while not self._done.wait(_RENEW_SECONDS):
                with self._lock, self._as_far_as_allowed():
                    if self._held:
                        self._renew(self._identity)

        if self._held:
            self._renewed_at = self._deadline.now()
            threading.Thread(target=keep, daemon=True).start()

    @contextlib.contextmanager
    def _as_far_as_allowed(self) -> Iterator[None]:
        """A user may be allowed to create a Lease, and not to renew it."""
        try:
            yield
        except ConvoyError as error:
            if isinstance(error, ApiError) and error.status == 403:
                self._do_without(error, "kept")

    def _do_without(self, error: ConvoyError, verb: str = "taken") -> None:
        if isinstance(error, ApiError) and (error.status == 404 or "because it is being terminated" in str(error)):
            return  # its Namespace is yet to be made, or is going; the next write asks again
        self._is_waived = True
        self._warnings.append(
            f"Another run could write this {self._noun} at the same time, since {self._ref} cannot be {verb}: {error}. "
            "Let this user get, create, update and delete Leases there."
        )

    def _is_free(self, lease: Object) -> bool:
        """By its own time, or by ours if that lies in the future."""
        if not dig(lease, "spec", "holderIdentity"):
            return True
        if self._seen_spec != lease["spec"]:
            self._seen_spec, self._seen_since = lease["spec"], self._deadline.now()
        by_its_time = self._client.now() - _renewal_of(lease) - _CLOCK_SLACK
        seconds = number(lease, "spec", "leaseDurationSeconds", default=SECONDS)
        return max(by_its_time, self._deadline.now() - self._seen_since) > seconds

    def _require_still_ours(self) -> None:
        if self._held and self._deadline.now() - self._renewed_at > SECONDS:  # this process slept, or the line was down
            with unless_refused():
                self._renew(self._identity)
        if self._lost_to:
            problem = f"This run could not renew {self._ref} in time, and another has taken over: {self._lost_to}."
            raise Unusable(problem, "The rest was not written. Run again.", Reason.LOCKED)

    def _renew(self, holder: str | None) -> None:
        held = self._held or {}
        try:
            self._write_holder(held, holder)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            found = self._find()
            if found and dig(found, "spec", "holderIdentity") == self._identity:  # our own write, whose reply was lost
                self._write_holder(found, holder)
            else:  # if it is gone, as with its Namespace, the run goes on
                self._held, self._seen = None, found
                self._lost_to = _holder_of(found) if found else ""

    def _write_holder(self, lease: Object, holder: str | None) -> None:
        spec = {**lease["spec"], "holderIdentity": holder, "renewTime": self._timestamp()}
        self._held = self._request("PUT", self._path, {**lease, "spec": spec})
        self._renewed_at = self._deadline.now()

    def _find(self) -> Object | None:
        return self._client.apart(self._deadline.another(_REQUEST_SECONDS)).find(self._path)

    def _request(self, method: str, path: str, body: Object) -> Object:
        return (
            self._client.apart(self._deadline.another(_REQUEST_SECONDS)).request(method, path, body, self._query).body
        )

    def _timestamp(self) -> str:
        return datetime.fromtimestamp(self._client.now(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _renewal_of(lease: Object) -> float:
    return epoch(dig(lease, "spec", "renewTime") or dig(lease, "metadata", "creationTimestamp"))


def _holder_of(lease: Object) -> str:
    since = str(dig(lease, "spec", "acquireTime") or "")[:19].replace("T", " ")
    holder = clip(one_line(str(dig(lease, "spec", "holderIdentity") or "a run that has since ended")), 200)
    return f"{holder}, since {since} UTC" if since else holder
