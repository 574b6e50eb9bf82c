"""One viya_wait_timeout for the steps operator, deploy and wait together. Tasks of the user's between them are free."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ...module_utils._base.deadline import Deadline
from .._runs import Run
from . import handover

_SPENT = "seconds-spent"


@contextlib.contextmanager
def deadline_of(run: Run) -> Iterator[Deadline]:
    path = handover.in_play(run) / _SPENT
    earlier = float(path.read_text()) if path.exists() else 0.0
    deadline = Deadline(max(0, run.settings.viya_wait_timeout - earlier))
    yield deadline
    path.write_text(str(earlier + deadline.elapsed))


def reset(run: Run) -> None:
    """A play may deploy more than once."""
    (run.in_play / _SPENT).unlink(missing_ok=True)
