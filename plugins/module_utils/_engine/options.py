"""What a caller asks of the engine. The names of Ansible's options, and their checks, are in _translate."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from .._base.label_selectors import Selector
from .._base.objects import Object
from .._base.paths import Path
from .model import Origin
from .policy import Policy


@dataclass(frozen=True)
class Context:
    """Where a task runs, and how."""

    connection: Mapping[str, Any] = field(repr=False)  # as _cluster takes it
    env: Mapping[str, str] = field(repr=False)
    check_mode: bool = False
    diff: bool = False
    progress: Callable[[str], None] | None = None
    vaulted: Sequence[str] = field(default=(), repr=False)  # texts to treat as a Secret's data
    hides_values: bool = False  # no plan shows any
    clock: Callable[[], float] = time.monotonic


class OptionNames(NamedTuple):
    """By which the user sets these, for the next steps that we suggest. Empty if there is no way to."""

    timeout: str = "wait_timeout"
    give_up_after: str = "give_up_after"
    drift: str = "drift"
    prune_kinds: str = "prune_kinds"
    rollback_despite: str = ""
    retry: str = ""  # how SAS's operator is made to try again, if there is an easier way than by hand


class Rehearse(Enum):
    NO = auto()
    UPDATES = auto()  # if the run waits, and would change something that exists. What is in doubt goes on in silence
    ALWAYS = auto()
    ONLY = auto()  # and nothing follows


class Waves(tuple[str, ...], Enum):
    """Which annotations count as a sync wave. In a plain Enum, Debian 12's Python turns () into an object()."""

    NONE = ()
    OF_ARGO = ("argocd.argoproj.io/sync-wave",)
    WITH_WEIGHTS = (*OF_ARGO, "helm.sh/hook-weight")  # Argo CD takes that for the wave of an object that has none


@dataclass(frozen=True)
class Options:
    """For a run as a whole."""

    timeout: int = 300
    concurrency: int = 16
    wait: bool = True
    wait_rules: Sequence[Object] = ()
    wait_condition: Object | None = None
    fail_fast: bool = True
    keep_going: bool = False  # an object's failure is not the run's
    give_up_after: int = 0  # 0: never
    rehearse: Rehearse = Rehearse.UPDATES
    validate: bool = False  # nothing is written unless each object passes a dry run
    rollback: bool = False
    rollback_despite: tuple[str, ...] = ()  # patterns for the names of Jobs and hooks that change no data
    prune_kinds: tuple[str, ...] = ()
    hidden_fields: tuple[Path, ...] = ()
    reveal_secrets: bool = False  # in whole objects
    all_causes: bool = False  # for a report that nobody prints
    names: OptionNames = OptionNames()

    @property
    def rehearsal(self) -> Rehearse:
        is_off = self.rehearse is Rehearse.UPDATES and (self.keep_going or not self.wait)
        return Rehearse.NO if is_off else self.rehearse


@dataclass(frozen=True)
class Input:
    """Manifests, as files or as data."""

    definition: Any = field(default=None, repr=False)
    src: Any = field(default=None, repr=False)
    namespace: str = ""
    # These fill in what a document lacks.
    api_version: str = "v1"
    kind: str = ""
    name: str = ""
    generate_name: str = ""
    selector: Selector = field(default_factory=Selector)
    is_whole: Callable[[Object, Origin], bool] = lambda body, origin: True  # otherwise it is a patch
    append_hash: bool = False
    patches: Sequence[Object] = ()

    @property
    def has_documents(self) -> bool:
        return self.definition is not None or self.src is not None


@dataclass(frozen=True)
class Manifests:
    """Objects to apply or to remove."""

    input: Input
    policy: Policy = Policy()
    apply_set: str = ""
    prune: bool = False
    waves: Waves = Waves.OF_ARGO
    selects: bool = False  # in a removal, a document without a name stands for all that match
    delete_options: Object = field(default_factory=dict)
