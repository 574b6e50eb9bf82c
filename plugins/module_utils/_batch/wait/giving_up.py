"""Ends a wait under give_up_after, by bringing its deadline forward. All else then goes as at wait_timeout."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from ..._cluster.client import Client
from ..explain import signs
from ..explain.diagnosis import Round
from ..explain.signs import Signs
from ..model import Cause, Item
from ..options import GiveUp
from .patience import Patience


class GivingUp:
    def __init__(self, client: Client, option: GiveUp) -> None:
        self._client, self._deadline, self._option = client, client.deadline, option
        self._patience = Patience(option.seconds, self._deadline.elapsed)
        self._signs: dict[Item, Signs] = {}
        self._doomed: dict[Item, Cause] = {}
        self.remark = ""  # why it has given up

    @property
    def is_for_an_image(self) -> bool:
        return bool(self._doomed)

    def advance(self) -> None:
        self._patience.advance(self._deadline.elapsed)

    def consider(self, pending: list[Item], going: list[Item], found: Round | None, is_busy: bool) -> None:
        """`found` is a round of diagnosis that has just ended. What is pending is judged only by a fresh one."""
        now, name, seconds = self._deadline.elapsed, self._option.name, self._option.seconds
        self._patience.see_unready([item.ref for item in (*pending, *going)], now)
        if self._deadline.passed or (pending and found is None):
            return
        others = []
        if found:
            self._signs.update(found.signs)
            others += found.bystanders
        others += [signs.of_going(item, self._client.now()) for item in going]
        known: dict[Hashable, Signs] = {item: self._signs.get(item, Signs(is_working=True)) for item in pending}

        doomed = self._patience.doomed(known, now)
        self._doomed = {}
        for item in pending:
            if item in doomed and (cause := known[item].doom):
                self._doomed[item] = cause
        if self._doomed:
            self.remark = f"Gave up, as the registry has denied or lacked an image for {seconds} s ({name})."
        elif self._patience.is_stalled([*known.values(), *others, Signs(is_working=is_busy)], now):
            self.remark = f"Gave up, as nothing new was reached for {seconds} s ({name})."
        if self.remark:
            self._deadline.cancel()

    def blame(self) -> None:
        """After the last diagnosis. Such an image has ended the wait, whatever else was still starting."""
        for item, last in self._signs.items():
            if last.blindness and item.troubled and not self.remark:
                item.warn(f"{self._option.name} cannot end the wait, as {last.blindness.why}. {last.blindness.step}.")
        for item, doom in self._doomed.items():
            if item.troubled:
                item.causes = [replace(doom, fatal=True)]
