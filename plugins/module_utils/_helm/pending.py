"""Releases that Helm has left pending, and that it then refuses to work on.

Helm cannot tell a run that is at work from one that was killed. Ours can: a label says that a revision is ours, and
while helm writes it we keep touching its record.
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterator, Sequence

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import dig, entries, epoch
from .._base.reasons import Reason
from .._cluster.client import Client
from . import revisions
from .context import ReleaseContext
from .revisions import Revision

SECONDS = 15  # after the last write to its record, a run of ours is dead
_BEAT_SECONDS = 4.0


@contextlib.contextmanager
def heartbeat(context: ReleaseContext, number: int) -> Iterator[None]:
    """While helm writes that revision. Most runs are over before the first beat."""
    client, release, done = context.client, context.release, threading.Event()
    store, name = revisions.STORES[release.driver], f"sh.helm.release.v1.{release.name}.v{number}"
    record = Revision(release.namespace, release.name, number, "", store, {"name": name})

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            with contextlib.suppress(ConvoyError):  # Helm may not have made it yet
                news = {"annotations": {marks.ALIVE_ANNOTATION: f"{client.now():.0f}"}}
                revisions.amend(client.apart(client.deadline.another(_BEAT_SECONDS)), record, news)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def can_be_mended(revision: Revision) -> bool:
    return revision.status.startswith("pending") and revision.labels.get(marks.MADE_LABEL) == str(revision.number)


def outlive(context: ReleaseContext, history: list[Revision]) -> list[Revision]:
    """The history, once no run of ours is at work on it. The revision of one that has died has then failed."""
    release, client, has_told = context.release, context.client, False
    while history and can_be_mended(history[-1]):
        latest = history[-1]
        if (
            client.now() - max(epoch(entry.get("time")) for entry in entries(latest.metadata, "managedFields"))
            > SECONDS
        ):
            context.warn(f"Release {release}: revision {latest.number} counts as failed, since its run has died.")
            if not context.check_mode:
                revisions.mark_failed(client, latest, "The run that was writing it has died")
            return [*history[:-1], latest._replace(status="failed")]
        if client.deadline.passed:
            step = f"Run again once that is over, or raise wait_timeout. A killed run is known after {SECONDS} s."
            raise ConvoyError(f"Another run is writing revision {latest.number} of {release}.", step, Reason.LOCKED)
        if not has_told:
            context.task.progress.say(
                f"waiting: another run may still be writing revision {latest.number} of Release {release}"
            )
        has_told = True
        client.deadline.sleep(1)
        history = context.history()
    return history


def way_out(client: Client, history: Sequence[Revision]) -> str:
    """For a release that is stuck. Without a number, `helm rollback` goes to the revision before, however broken."""
    latest = history[-1]
    if latest.status == "uninstalling":
        return (
            "Its removal was cut off. Finish that with state: absent, whose --check shows what goes; then install it."
        )
    target = max((revision.number for revision in history if revision.status == "deployed"), default=0)
    if latest.status == "pending-rollback":
        meant = re.fullmatch(r"Rollback to (\d+)", str(dig(revisions.content(client, latest), "info", "description")))
        target = int(meant[1]) if meant else target
    command = f"rollback {latest.name} {target or latest.number - 1}"
    if latest.number == 1:
        command = f"uninstall {latest.name}"
    return f"If no other helm is at work on it, run: helm {command} --namespace {latest.namespace}"
