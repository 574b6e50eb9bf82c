"""Runs other programs, with the task's environment and a time limit."""

from __future__ import annotations

import contextlib
import os
import select
import selectors
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, cast

from .errors import ConvoyError
from .words import clip, one_line

_TICK = 0.05
_AFTER_EXIT = 0.3  # for a child that only passes the output on, such as tee
_WAITS_FOR_A_PERSON = 1.0  # what a quicker program says is chatter


class ProgramFailed(ConvoyError):
    """A program ended with an error. `said` holds its own words alone, for a caller that knows them."""

    def __init__(self, what: str, code: int, said: str) -> None:
        ending = "" if said.endswith((".", "?", "!")) else "."
        problem = f"{what} failed with exit code {code}: {said or 'it printed no reason'}{ending}"
        super().__init__(problem, "Correct what it names, and run again.")
        self.said = said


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
    prompt: Callable[[str], None] | None = None,
) -> bytes:
    """The program's output. Errors name it as `what`, show `reason` of its stderr, and never show the arguments."""
    try:
        running = Running(argv, env, given)
    except OSError as error:
        raise ConvoyError(f"{what} could not be started: {error.strerror}.", "Check that it can be run.") from None
    with running:
        in_time = running.wait(seconds, prompt)
    if in_time and not running.process.returncode:
        return bytes(running.output)
    log = running.output + running.errors if logs_to_output else running.errors
    said = clip(one_line(reason(log.decode(errors="replace"))), 800) if in_time or prompt else ""
    if not in_time:
        last = f" It said: {said}" if said else ""
        raise ConvoyError(f"{what} did not finish within {seconds:.0f} s.", f"Run it by hand to see why.{last}")
    raise ProgramFailed(what, running.process.returncode, said)


class Running:
    """A program, which is killed if it outlasts the `with` block.

    It is over when it exits. `subprocess` would wait for its pipes to close, which a browser or an agent that it
    has started may hold for hours.
    """

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], given: bytes) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        self.output, self.errors = bytearray(), bytearray()
        self._unsent = memoryview(given)
        self._pipes = selectors.PollSelector()
        self._input, output, errors = (
            cast("IO[bytes]", end) for end in (self.process.stdin, self.process.stdout, self.process.stderr)
        )
        self._pipes.register(self._input, selectors.EVENT_WRITE)
        self._pipes.register(output, selectors.EVENT_READ, self.output)
        self._pipes.register(errors, selectors.EVENT_READ, self.errors)

    def __enter__(self) -> Running:
        return self

    def __exit__(self, *_error: object) -> None:
        with self.process:
            self.process.kill()

    def wait(self, seconds: float, prompt: Callable[[str], None] | None = None) -> bool:
        """Whether it ended in time. `prompt` gets the lines of its stderr if it seems to be waiting for a person."""
        end, told, told_at = time.monotonic() + seconds, 0, time.monotonic()
        while self.process.poll() is None:
            if time.monotonic() >= end:
                return False
            self._pump()
            if prompt and time.monotonic() - told_at >= _WAITS_FOR_A_PERSON:
                for line in filter(None, map(one_line, self.errors[told:].decode(errors="replace").splitlines())):
                    prompt(line)
                told, told_at = len(self.errors), time.monotonic()
        end = time.monotonic() + _AFTER_EXIT
        self._pump()
        while self._pipes.get_map() and time.monotonic() < end:
            self._pump()
        return True

    def _pump(self) -> None:
        if not self._pipes.get_map():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(_TICK)
            return
        for key, _events in self._pipes.select(_TICK):
            if key.fileobj is self._input:
                self._feed()
            elif data := os.read(key.fd, 1 << 20):  # all that a pipe can hold
                key.data.extend(data)
            else:
                self._pipes.unregister(key.fileobj)

    def _feed(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._input.fileno(), self._unsent[: select.PIPE_BUF]) :]
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._pipes.unregister(self._input)
            self._input.close()
