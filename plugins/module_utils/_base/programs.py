"""Runs other programs, with the task's environment and a time limit."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence

from .errors import ConvoyError
from .words import clip, one_line


def find(name: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(name, path=env.get("PATH"))


def run(
    argv: Sequence[str],
    env: Mapping[str, str],
    seconds: float,
    what: str,
    reason: Callable[[str], str] = str,
    given: bytes = b"",
    logs_to_output: bool = False,
) -> bytes:
    """The program's output. Errors name it as `what`, show `reason` of its stderr, and never show the arguments."""
    try:
        done = subprocess.run(argv, env=env, input=given, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise ConvoyError(f"{what} did not finish within {seconds:.0f} s. Run it by hand to see why.") from None
    except OSError as error:
        raise ConvoyError(f"{what} could not be started: {error.strerror}. Check that it can be run.") from None
    if done.returncode:
        log = done.stdout + done.stderr if logs_to_output else done.stderr
        said = clip(one_line(reason(log.decode(errors="replace"))), 800) or "it printed no reason"
        raise ConvoyError(f"{what} failed with exit code {done.returncode}: {said}")
    return done.stdout
