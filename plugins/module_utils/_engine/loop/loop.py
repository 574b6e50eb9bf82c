"""The loop behind applying, removing, pruning, waiting and Helm releases.

Each turn starts the nodes that nothing holds back, takes the workers' results, and asks what has become ready, which
may free more nodes. Only this module changes a node's state.
"""

from __future__ import annotations

import functools
import graphlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._base.deadline import Deadline
from ..._base.reasons import Reason
from ..graph.nodes import SLOW, WRITTEN, Graph, Limit, Node, State
from ..model import Cause, Status
from .ports import Attempt, Obstacle, Readiness, Result, Work, Workers

_TICK = 0.1
# A turn looks at all that is pending, so the changes of a large batch are left to gather between turns.
_REST_PER_NODE, _LONGEST_REST = 0.0005, 1.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0  # between the tries of a node that is set aside
AFTER_REFUSAL = 30.0  # under fail_fast, for what is set aside when something else has been refused
GRACE = 3.0  # for an attempt that is under way at the deadline; its own requests end by then
_GRACE_AFTER_FAILURE = 1.0
_STATE_OF = {Status.PENDING: State.AWAITED, Status.FAILED: State.FAILED}
_LOST = (State.FAILED, State.REFUSED)


@dataclass(frozen=True)
class Persistence:
    """How long the loop goes on after a failure or a refusal."""

    fail_fast: bool = False
    retries: bool = True


@dataclass
class _Retry:
    since: float  # when it first met its present obstacle
    pause: float = _FIRST_PAUSE
    due: float = 0.0


class Loop:
    def __init__(
        self, graph: Graph, work: Work, watch: Readiness, workers: Workers, deadline: Deadline, policy: Persistence
    ):
        self._graph, self._work, self._watch, self._workers = graph, work, watch, workers
        self._deadline, self._policy = deadline, policy
        self._running: dict[Node, Attempt | None] = {}
        self._retries: dict[Node, _Retry] = {}
        self._first_tries: Counter[int] = Counter()  # that are running, by stage
        self._outside = [node for node in graph if node.is_outside]
        self._busy_at = deadline.elapsed  # when something was last being written for the first time, or awaited
        self._refused_at: float | None = None
        self._stopper: Obstacle | None = None
        self._limits: dict[Limit, Deadline | None] = dict.fromkeys(graph.limits)
        self._is_over = False

    def run(self, tell: Callable[[bool], None] = lambda writing: None) -> None:
        """Leaves every node in a final state. `tell` is called after each turn."""
        try:
            while True:
                self._turn()
                if self._should_end():
                    break
                tell(self._is_writing)
                self._wait()
        finally:
            self._is_over = True
        self._await_workers()
        self._close()

    @property
    def _is_writing(self) -> bool:
        """All that can be written is written before any of it is awaited, so that one watch serves many objects."""
        return min(self._first_tries, default=SLOW) < SLOW

    @property
    def _failure(self) -> Node | None:
        """The node that ends the run under fail_fast."""
        if self._policy.fail_fast:
            for state in _LOST:
                if nodes := self._graph.in_state(state):
                    return next(iter(nodes))
        return None

    def _turn(self) -> None:
        self._start_unblocked()
        if not self._is_writing:
            self._judge(self._watch.look())
            self._start_unblocked()
        self._keep_limits()
        if self._first_tries or self._graph.in_state(State.AWAITED):
            self._busy_at = self._deadline.elapsed

    def _keep_limits(self) -> None:
        for limit, deadline in list(self._limits.items()):
            states = {node.state for node in limit.nodes}
            if states <= {State.READY}:
                del self._limits[limit]
            elif deadline is None and states != {State.BLOCKED}:
                self._limits[limit] = self._deadline.another(limit.seconds)
            elif deadline and deadline.passed:
                for node in limit.nodes:
                    limit.is_exceeded |= node.state in (State.AWAITED, State.SET_ASIDE)
                    if node.state is State.AWAITED:
                        self._watch.give_up(node)
                    elif node.state is State.SET_ASIDE and node.cause:
                        self._set_aside_or_refuse(node, Obstacle(node.cause))

    def _should_end(self) -> bool:
        if self._first_tries:  # with a timeout of 0, each node still gets one try
            return self._deadline.forbids_new_work
        if self._policy.fail_fast and self._graph.in_state(State.FAILED):
            return True
        if self._watch.lingers:
            return False
        if self._deadline.passed:
            return True
        is_retrying = self._policy.retries and bool(self._retries)
        if self._policy.fail_fast and self._refused_at is not None:
            return not is_retrying or self._deadline.elapsed - self._refused_at > AFTER_REFUSAL
        return not is_retrying and not self._graph.in_state(State.AWAITED)

    def _wait(self) -> None:
        rest, remaining = 0.0, self._deadline.remaining or _TICK
        if not self._is_writing:
            self._watch.follow()
            self._start_retries()
            pending = len(self._graph.in_state(State.AWAITED)) + len(self._retries)
            rest = min(_REST_PER_NODE * pending, _LONGEST_REST, remaining)
        self._collect(rest, min(_TICK, remaining - rest))

    def _start_unblocked(self) -> None:
        """A stage waits for the first try of the earlier ones, but not for a node that an edge holds."""
        self._pass_barriers()
        if self._deadline.forbids_new_work:
            return
        while self._start_a_stage():  # nodes that need no attempt free others at once
            self._pass_barriers()
        self._release_outside()

    def _start_a_stage(self) -> bool:
        for stage in self._graph.free_stages():
            if self._first_tries and min(self._first_tries) < stage:
                break
            nodes = self._graph.free(stage)
            if self._failure:
                nodes = [node for node in nodes if not node.needs]
            if nodes:
                self._first_tries[stage] += len(nodes)
                self._start(nodes)
                return True
        return False

    def _pass_barriers(self) -> None:
        while barriers := self._graph.free():
            for barrier in barriers:
                self._graph.move(barrier, State.READY)

    def _release_outside(self) -> None:
        for node in list(self._outside):
            if all(waiting.state is not State.BLOCKED for waiting in node.needed_by):
                self._outside.remove(node)
                self._watch.forget(node)

    def _start_retries(self) -> None:
        if self._policy.retries and not self._deadline.passed:
            now = self._deadline.elapsed
            self._start([node for node in self._graph.in_state(State.SET_ASIDE) if self._retries[node].due <= now])

    def _start(self, nodes: list[Node]) -> None:
        for node, attempt in zip(nodes, self._work.begin(nodes)):
            self._graph.move(node, State.WRITING)
            self._running[node] = attempt
            if attempt:
                self._workers.submit(node, functools.partial(self._on_worker, attempt))
            else:
                self._settle(node, Result(None))

    def _on_worker(self, attempt: Attempt) -> Result | None:
        """None if the run has ended while the attempt was waiting for a worker."""
        if self._is_over or self._stopper or self._deadline.forbids_new_work:
            return None
        result = attempt.run()
        if result.obstacle and result.obstacle.stops_all:
            self._stopper = result.obstacle
        return result

    def _collect(self, at_least: float, at_most: float) -> None:
        for node, result in self._workers.finished(at_least, at_most):
            if node in self._running:
                self._settle(node, result)

    def _settle(self, node: Node, result: Result | None) -> None:
        if result:
            self._work.record(node, result.value)
        if result and result.goes_on and not self._is_over and (attempt := self._work.begin([node])[0]):
            self._running[node] = attempt
            self._workers.submit(node, attempt.run)
            return
        del self._running[node]
        if node not in self._retries:
            self._first_tries -= Counter([node.stage])
        obstacle = result.obstacle if result else self._stopper or self._as_late(node)
        if obstacle:
            self._set_aside_or_refuse(node, obstacle)
            return
        self._retries.pop(node, None)
        node.cause = None
        self._move(node, State.AWAITED)
        self._judge({node.subject: self._watch.add(node) if node.is_awaited else Status.UNCHECKED})

    def _as_late(self, node: Node) -> Obstacle:
        text = f"wait_timeout ({self._deadline.seconds} s) passed before all was {self._work.verb}."
        return Obstacle(node.cause or Cause(Reason.TIMED_OUT, text, "Raise it and run again."), float("inf"))

    def _set_aside_or_refuse(self, node: Node, obstacle: Obstacle) -> None:
        now = self._deadline.elapsed
        retry = self._retries.setdefault(node, _Retry(now))
        if node.cause and node.cause.identity != obstacle.cause.identity:
            retry.since = now
        node.cause = obstacle.cause
        patient_since = self._busy_at if obstacle.once_quiet else retry.since
        if now - patient_since < obstacle.patience:
            retry.due = now + (obstacle.pause or retry.pause)
            retry.pause = min(retry.pause * 1.7, _LONGEST_PAUSE)
            self._move(node, State.SET_ASIDE)
            return
        del self._retries[node]
        if self._refused_at is None:
            self._refused_at = now
        self._move(node, State.REFUSED)

    def _judge(self, statuses: Mapping[Any, Status]) -> None:
        for subject, status in statuses.items():
            # A wait by labels finds new objects on the way.
            node = self._graph.find(subject) or self._graph.add(Node(subject, state=State.AWAITED))
            state = _STATE_OF.get(status, State.READY)
            if node.state in WRITTEN and node.state is not state:
                self._graph.move(node, state)

    def _move(self, node: Node, state: State) -> None:
        self._graph.move(node, state)
        self._work.note(node)

    def _await_workers(self) -> None:
        end = self._deadline.elapsed + (GRACE if self._deadline.passed else _GRACE_AFTER_FAILURE)
        while self._running and self._deadline.elapsed < end:
            self._collect(0, _TICK)
        for node, attempt in list(self._running.items()):
            if attempt and (result := attempt.interrupt()):
                self._settle(node, result)
        while self._running:
            self._collect(0, _TICK)

    def _close(self) -> None:
        if self._deadline.passed:
            self._judge(self._watch.look(afresh=True))
        self._pass_barriers()
        self._watch.explain()
        failure = self._failure
        for node in list(self._graph.in_state(State.SET_ASIDE)):
            self._move(node, State.REFUSED if self._deadline.passed else State.LEFT)
        blocked = {node: node.unmet() for node in self._graph.in_state(State.BLOCKED)}
        for node in graphlib.TopologicalSorter(blocked).static_order():
            if node in blocked:
                self._leave(node, blocked[node], failure)
        for node in list(self._graph.in_state(State.AWAITED)):
            self._graph.move(node, State.FAILED)

    def _leave(self, node: Node, unmet: list[Node], failure: Node | None) -> None:
        """Its blocker is at the root of what holds it: one that has failed, rather than one that was only slow."""
        roots = [needed.blocker or needed for needed in unmet]
        lost = [root for root in roots if root.state in _LOST]
        if lost:
            node.blocker = lost[0]
        elif failure and node.needs:
            node.blocker = failure
        else:
            node.blocker = roots[0] if roots else None
        if node.is_barrier:
            self._graph.move(node, State.LEFT)
        elif node.blocker:
            self._move(node, State.LEFT)
        else:
            node.cause = self._as_late(node).cause
            self._move(node, State.REFUSED)
