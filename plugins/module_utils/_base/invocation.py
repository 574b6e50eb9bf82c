"""One call of a task's logic, the same whether it comes from a module or from an action plugin."""

from __future__ import annotations

import gc
import importlib.util
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .errors import missing_library

_LIBRARIES = {"yaml": "PyYAML", "urllib3": "urllib3"}


@dataclass(frozen=True)
class Invocation:
    params: Mapping[str, Any] = field(repr=False)
    env: Mapping[str, str] = field(repr=False)
    check_mode: bool = False
    diff: bool = False
    progress: Callable[[str], None] | None = None


Logic = Callable[[Invocation], dict[str, Any]]


def missing_libraries() -> dict[str, Any] | None:
    """The failed result, if a library that every task needs is not there."""
    missing = [package for module, package in _LIBRARIES.items() if importlib.util.find_spec(module) is None]
    message = str(missing_library(" ".join(missing), "by convoy.k8s"))
    return {"failed": True, "changed": False, "msg": message} if missing else None


def collect_rarely() -> None:
    """For a process that is one task's alone. Objects are large trees, which the collector would walk again and again."""
    gc.freeze()
    gc.set_threshold(100_000, 50, 50)


def invoke(load: Callable[[], Logic], call: Invocation) -> dict[str, Any]:
    """`load` imports the logic, which it can only once the libraries are known to be there."""
    collect_rarely()
    return missing_libraries() or load()(call)
