"""The Lease that keeps two runs from writing one apply set at the same time.

It is taken just before the first write, so a run that changes nothing writes nothing. By then the run has read objects
and made plans. If another run may have written since, those are thrown away: see PlanAgain.
"""

from __future__ import annotations

import contextlib
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timezone

from .._base.deadline import Deadline
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref, dig, epoch, new_object, number
from .._base.reasons import Reason
from .._base.words import clip, one_line
from .._cluster.cluster import Cluster
from .._cluster.errors import ApiError, Unreachable, Unusable
from .kinds import LEASES

SECONDS = 15  # after its last renewal, a Lease is free
_RENEW_SECONDS = 4.0
_POLL_SECONDS = 0.5
_REQUEST_SECONDS = 4.0
_CLOCK_SLACK = 2.0  # two runs know the server's time to about a second each


class PlanAgain(Exception):
    """Raised in place of a write. It is no ConvoyError, so that nothing takes it for a refusal."""


class Lease:
    def __init__(self, cluster: Cluster, record: Ref, field_manager: str, warnings: list[str]) -> None:
        """It has the name and the namespace of the set's record."""
        self._cluster, self._warnings = cluster, warnings
        self._ref = Ref(LEASES.group, LEASES.kind, record.namespace, record.name)
        self._path, self._query = LEASES.path(record.namespace, record.name), {"fieldManager": field_manager}
        self._identity = f"{os.uname().nodename}, process {os.getpid()} ({secrets.token_hex(3)})"
        self._lock, self._done = threading.Lock(), threading.Event()
        self._held: Object | None = None
        self._renewed_at = 0.0
        self._is_waived = False  # this user cannot take it
        self._lost_to = ""
        self._seen_spec: Object | None = None  # as another holds it
        self._seen_since = 0.0
        self._holder = ""  # another, in words
        self._free_since = float("inf")  # before we took it, by the server's clock

    def guard(self) -> Cluster:
        """The cluster for one plan, whose reads begin now. Each of its writes asks for the Lease first."""
        started, had_it, is_stale = self._cluster.client.now(), bool(self._held), False

        def before_write() -> None:
            nonlocal had_it, is_stale
            with self._lock:
                if not (had_it or is_stale or self._is_waived):
                    is_stale = not self._try()
                    had_it = bool(self._held)
                    is_stale = is_stale or (had_it and self._free_since > started - _CLOCK_SLACK)
                if is_stale:
                    raise PlanAgain
                self._require_still_ours()

        return replace(self._cluster, client=self._cluster.client.guarded(before_write))

    def await_turn(self, tell: Callable[[str], None]) -> None:
        """After PlanAgain. Returns once this run may write."""
        deadline, told = self._cluster.deadline, ""
        while not (self._held or self._try()):
            if deadline.passed:
                step = f"Run again once that is over, or raise wait_timeout. A killed run's is free after {SECONDS} s."
                raise ConvoyError(f"{self._holder}, so nothing was written.", step, Reason.LOCKED)
            if told != self._holder:
                told = self._holder
                tell(f"waiting: {told}")
            deadline.sleep(_POLL_SECONDS)

    def release(self, for_good: bool) -> None:
        """It stays, without a holder, to show the next run when this one ended. If that fails, it expires."""
        self._done.set()
        with self._lock, self._unless_refused():
            if self._held and for_good:
                version = {"resourceVersion": self._held["metadata"]["resourceVersion"]}
                self._request("DELETE", self._path, {"preconditions": version})
            elif self._held:
                self._renew(holder=None)

    @contextlib.contextmanager
    def _unless_refused(self) -> Iterator[None]:
        """A user may be allowed to create a Lease, and not to renew it."""
        try:
            yield
        except ConvoyError as error:
            if isinstance(error, ApiError) and error.status == 403:
                self._do_without(error, "kept")

    def _try(self) -> bool:
        """Whether this run may go on: with the Lease, or because there can be none."""
        try:
            found = self._find()
            if found and dig(found, "spec", "holderIdentity") != self._identity and not self._is_free(found):
                self._holder = f"{self._ref} shows that another run is writing this apply set: {_holder_of(found)}"
                return False
            self._take(found)
        except (ApiError, Unreachable) as error:
            if error.transient or (isinstance(error, ApiError) and error.status == 409):
                self._holder = f"{self._ref}, which guards this apply set, cannot be taken ({str(error).rstrip('.')})"
                return False
            self._do_without(error)
        return True

    def _do_without(self, error: ConvoyError, verb: str = "taken") -> None:
        if isinstance(error, ApiError) and (error.status == 404 or "because it is being terminated" in str(error)):
            return  # its Namespace is yet to be made, or is going; the next write asks again
        self._is_waived = True
        self._warnings.append(
            f"Another run could write this apply set at the same time, since {self._ref} cannot be {verb}: {error}. "
            "Let this user get, create, update and delete Leases there."
        )

    def _is_free(self, lease: Object) -> bool:
        """By its own time, or by ours if that lies in the future."""
        if not dig(lease, "spec", "holderIdentity"):
            return True
        if self._seen_spec != lease["spec"]:
            self._seen_spec, self._seen_since = lease["spec"], time.monotonic()
        by_its_time = self._cluster.client.now() - _renewal_of(lease) - _CLOCK_SLACK
        seconds = number(lease, "spec", "leaseDurationSeconds", default=SECONDS)
        return max(by_its_time, time.monotonic() - self._seen_since) > seconds

    def _take(self, found: Object | None) -> None:
        now = self._timestamp()
        spec = {"holderIdentity": self._identity, "leaseDurationSeconds": SECONDS, "acquireTime": now, "renewTime": now}
        if found:
            self._held = self._request("PUT", self._path, {**found, "spec": spec})
        else:
            lease = new_object(LEASES.api_version, LEASES.kind, self._ref.name, spec=spec)
            self._held = self._request("POST", LEASES.path(self._ref.namespace), lease)
        # Of a run that was killed, or that deleted the Lease with its set, the last write may be recent.
        was_released = found and not dig(found, "spec", "holderIdentity")
        self._free_since = _renewal_of(found) + 1 if found and was_released else float("inf")
        self._renewed_at = time.monotonic()
        threading.Thread(target=self._keep, daemon=True).start()

    def _keep(self) -> None:
        """An outage does not end the run. Only another holder does, and only at the next write."""
        while not self._done.wait(_RENEW_SECONDS):
            with self._lock, self._unless_refused():
                if self._held and not self._done.is_set():
                    self._renew(self._identity)

    def _require_still_ours(self) -> None:
        if self._held and time.monotonic() - self._renewed_at > SECONDS:  # this process slept, or the line was down
            try:
                self._renew(self._identity)
            except ApiError as error:
                if error.transient:
                    raise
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
                self._held = None
                self._lost_to = _holder_of(found) if found else ""

    def _write_holder(self, lease: Object, holder: str | None) -> None:
        spec = {**lease["spec"], "holderIdentity": holder, "renewTime": self._timestamp()}
        self._held = self._request("PUT", self._path, {**lease, "spec": spec})
        self._renewed_at = time.monotonic()

    def _find(self) -> Object | None:
        return self._cluster.client.apart(Deadline(_REQUEST_SECONDS)).find(self._path)

    def _request(self, method: str, path: str, body: Object) -> Object:
        return self._cluster.client.apart(Deadline(_REQUEST_SECONDS)).request(method, path, body, self._query).body

    def _timestamp(self) -> str:
        return datetime.fromtimestamp(self._cluster.client.now(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _renewal_of(lease: Object) -> float:
    return epoch(dig(lease, "spec", "renewTime") or dig(lease, "metadata", "creationTimestamp"))


def _holder_of(lease: Object) -> str:
    since = str(dig(lease, "spec", "acquireTime") or "")[:19].replace("T", " ")
    holder = clip(one_line(str(dig(lease, "spec", "holderIdentity") or "a run that has since ended")), 200)
    return f"{holder}, since {since} UTC" if since else holder
