"""The loop's workers, on a pool of threads."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor

from ..graph.nodes import SLOW, Node
from .ports import Result


class Threads:
    def __init__(self, pool: Executor, wake: threading.Event, slow_pool: Executor | None = None) -> None:
        """`wake` is shared with whatever else may have news for the loop.

        A release waits for the dry runs of its objects, so it must not take their workers.
        """
        self._pool, self._slow_pool, self._wake = pool, slow_pool or pool, wake
        self._results: queue.SimpleQueue[tuple[Node, Result | BaseException | None]] = queue.SimpleQueue()
        self._untaken = 0
        self._quick: set[Node] = set()  # that are still running

    def submit(self, node: Node, run: Callable[[], Result | None]) -> None:
        self._untaken += 1
        self._quick.update([node] if node.stage < SLOW else ())
        (self._slow_pool if node.stage >= SLOW else self._pool).submit(self._run, node, run)

    def finished(self, at_least: float, at_most: float) -> list[tuple[Node, Result | None]]:
        time.sleep(at_least)
        if not self._untaken or self._results.qsize() < self._untaken:
            self._wake.wait(at_most)
        self._wake.clear()
        taken = []
        for _index in range(self._results.qsize()):
            node, result = self._results.get()
            if isinstance(result, BaseException):
                raise result
            taken.append((node, result))
        self._untaken -= len(taken)
        return taken

    def _run(self, node: Node, run: Callable[[], Result | None]) -> None:
        try:
            result: Result | BaseException | None = run()
        except BaseException as error:  # raised again on the loop's thread
            result = error
        self._quick.discard(node)
        self._results.put((node, result))
        # Waking the loop for each of thousands of results would take the interpreter from the workers.
        if not self._quick or isinstance(result, BaseException):
            self._wake.set()
