"""A stand-in world for the loop: a clock, workers, writes and readiness, all by script and with no cluster."""

import heapq
import itertools
import math
from dataclasses import dataclass, field

from ansible_collections.convoy.k8s.plugins.module_utils._base.deadline import Deadline
from ansible_collections.convoy.k8s.plugins.module_utils._base.reasons import Reason
from ansible_collections.convoy.k8s.plugins.module_utils._engine.loop.loop import Loop, Persistence
from ansible_collections.convoy.k8s.plugins.module_utils._engine.loop.ports import Obstacle, Result
from ansible_collections.convoy.k8s.plugins.module_utils._engine.model import Cause, Status

REFUSAL = Obstacle(Cause(Reason.REFUSED, "no", fatal=True))
NO_LOGIN = Obstacle(Cause(Reason.UNUSABLE, "who are you", fatal=True), stops_all=True)


def later(patience=math.inf, once_quiet=False):
    return Obstacle(Cause(Reason.UNREACHABLE, "not now"), patience, once_quiet)


@dataclass
class Script:
    """What happens to one subject."""

    seconds: float = 0.01  # for each try
    obstacles: list = field(default_factory=list)  # one for each try, until they run out
    statuses: dict = field(default_factory=lambda: {0: Status.READY})  # by the seconds since its write


@dataclass
class Try:
    world: "World"
    subject: object

    def run(self):
        world, script = self.world, self.world.script(self.subject)
        number = len(world.tries.setdefault(self.subject, []))
        world.tries[self.subject].append(world.now)
        return Result(None, next(iter(script.obstacles[number:]), None))

    def interrupt(self):
        return Result(None, later())


class World:
    """It is the loop's Work, Watch and Workers in one."""

    verb, lingers = "written", False

    def __init__(self, scripts, workers=4):
        self.scripts, self.now = scripts, 0.0
        self.tries = {}  # by subject, when each began
        self.answered, self.written = {}, {}  # by subject, when the loop first heard so
        self.heard = {}  # by subject, the last status that the loop was told
        self.on_begin = lambda node: None
        self._idle, self._queue, self._busy, self._order = workers, [], [], itertools.count()

    def run(self, graph, timeout=60, **policy):
        Loop(graph, self, self, self, Deadline(timeout, lambda: self.now), Persistence(**policy)).run()
        return {node.subject: node.state.name for node in graph if not node.is_barrier}

    def script(self, subject):
        return self.scripts.get(subject) or Script()

    def begin(self, nodes):
        for node in nodes:
            self.on_begin(node)
        return [Try(self, node.subject) for node in nodes]

    def record(self, node, value):
        self.answered.setdefault(node.subject, self.now)

    def note(self, node):
        if not (node.cause or node.blocker):
            self.written[node.subject] = self.now

    def add(self, node):
        self.heard[node.subject] = self._status(node.subject)
        return self.heard[node.subject]

    def forget(self, node):
        self.heard.pop(node.subject, None)

    def give_up(self, node):
        self.scripts[node.subject] = Script(statuses={0: Status.FAILED})

    def look(self, afresh=False):
        self.heard = {subject: self._status(subject) for subject in self.heard}
        return self.heard

    def follow(self):
        pass

    def explain(self):
        pass

    def _status(self, subject):
        statuses, age = self.script(subject).statuses, self.now - self.written[subject]
        return next((statuses[at] for at in sorted(statuses, reverse=True) if at <= age), Status.PENDING)

    def submit(self, node, run):
        self._queue.append((node, run))

    def finished(self, at_least, at_most):
        self.now += at_least
        while self._queue and self._idle:
            node, run = self._queue.pop(0)
            result, self._idle = run(), self._idle - 1
            end = self.now + (self.script(node.subject).seconds if result else 0)
            heapq.heappush(self._busy, (end, next(self._order), node, result))
        soonest = self._busy[0][0] if self._busy else math.inf
        self.now = max(self.now, min(self.now + at_most, soonest))
        done = []
        while self._busy and self._busy[0][0] <= self.now:
            done.append(heapq.heappop(self._busy)[2:])
            self._idle += 1
        return done
