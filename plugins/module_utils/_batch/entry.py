"""The logic behind each batch module. It is imported late, so that a missing library gets a message."""

from __future__ import annotations

from .._base.invocation import Logic


def load_apply() -> Logic:
    from .apply_task import run

    return run


def load_wait() -> Logic:
    from .wait_task import run

    return run
