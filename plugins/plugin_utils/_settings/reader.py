"""Reads the settings from all their sources, in viya4-deployment's order, and notes every mistake."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...module_utils._base import files, paths
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, clone, merge
from ...module_utils._base.words import did_you_mean, type_name
from ...module_utils._cluster.connection import resolve
from ...module_utils._kube.secrets import texts_in
from . import derived, names, rules, tags, templates
from .model import Mistake, Settings
from .table import LEGACY_POSTGRES, POSTGRES_KEYS, SERVERS, SETTINGS, THE_SITE, UNUSED_POSTGRES_KEYS, Setting
from .terraform_state import TerraformState, read_state
from .values import Unusual, Wrong, plain, typed
from .vars_file import Literal, VarsFile

Place = tuple[str, ...]  # a variable's name, and the keys below it


@dataclass(frozen=True)
class Sources:
    """What the caller has to offer. The defaults serve where there is no Ansible."""

    env: Mapping[str, str]
    extra: Mapping[str, Any] = field(default_factory=dict)
    ordinary: Mapping[str, Any] = field(default_factory=dict)  # of the play and the inventory
    evaluate: Callable[[Any, bool], Any] = lambda value, secret: value  # one of Ansible's variables
    render: Callable[[str, Object, bool], Any] = lambda text, variables, secret: text  # a template in the vars file
    read: Callable[[str, str], str] = files.read_text  # a file that may be vaulted
    decrypt: Callable[[str], str] = str
    run_tags: tuple[str, ...] = ()  # only those of the playbook deploy; in any other they are the user's own
    scratch: Path = Path(os.devnull)
    states: Mapping[str, str] = field(default_factory=dict)  # what this run does, by the variable such as viya_state
    passed: Mapping[str, Any] = field(default_factory=dict)  # to the role, where it is called
    vaulted: Sequence[str] = ()  # the texts among Ansible's variables that have come out of a vault
    is_vaulted: Callable[[str], bool] = lambda path: False


class _Layer(NamedTuple):
    """One source of values."""

    values: Mapping[str, Any]
    origin: Callable[[Place], str]  # where a value stands, for a message
    evaluated: Callable[[Any, Setting], Any] = lambda value, setting: value


def read_settings(sources: Sources, components: Iterable[str]) -> Settings:
    """Raises only if CONFIG or TFSTATE cannot be read at all, or if the sources disagree on the site or its state."""
    return _Reader(sources).read(tuple(components))


def _as_text(value: Any) -> Any:
    """What Terraform wrote is neither a template nor a placeholder, whatever it looks like."""
    if isinstance(value, Mapping):
        return {key: _as_text(child) for key, child in value.items()}
    return Literal(value) if isinstance(value, str) else value


class _Reader:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._file, self._state = VarsFile("", "", str), TerraformState()
        self._mistakes: list[Mistake] = []
        self._given: set[str] = set()
        self._from_state: set[str] = set()
        self._unread: set[str] = set()
        self._vaulted: list[str] = list(sources.vaulted)
        self._origins: dict[str, Callable[[], str]] = {}

    def read(self, components: tuple[str, ...]) -> Settings:
        sources = self._sources
        if path := self._value(SETTINGS["CONFIG"]):
            self._file = VarsFile(sources.read(path, "CONFIG"), path, self._decrypt)
            self._vaulted += texts_in(self._file.values) if sources.is_vaulted(path) else ()
        self._refuse_other_state()
        if path := self._value(SETTINGS["TFSTATE"]):
            self._state = read_state(sources.read(path, "TFSTATE"), path)
            self._vaulted += texts_in([self._state.strong, self._state.weak]) if sources.is_vaulted(path) else ()
        self._mistakes.clear()
        values = {name: self._value(setting) for name, setting in SETTINGS.items()}
        values[SERVERS] = self._servers(values)
        takes_states_cluster = self._state.kubeconfig and not self._is_decided("KUBECONFIG")
        self._refuse_two_sites(values)
        settings = Settings(
            components,
            sources.env,
            sources.scratch,
            values,
            given=frozenset(self._given),
            from_state=frozenset(self._from_state),
            unread=frozenset(self._unread),
            origins=self._origins,
            state=self._state,
            kubeconfig=self._state.kubeconfig if takes_states_cluster else values["KUBECONFIG"],
            vaulted=tuple(self._vaulted),
        )
        settings = derived.complete(tags.choose_controllers(settings, sources.run_tags))
        settings = derived.with_release(settings, self._mistakes)
        self._mistakes += names.check(settings, self._file, sources.extra, sources.ordinary)
        return settings.with_mistakes([*self._mistakes, *rules.check(settings)])

    def _decrypt(self, text: str) -> str:
        self._vaulted.append(self._sources.decrypt(text))
        return self._vaulted[-1]

    def _is_decided(self, name: str) -> bool:
        """By the caller, who wins over any file."""
        return any(given.get(name) is not None for given in (self._sources.extra, self._sources.passed))

    def _refuse_two_sites(self, values: Object) -> None:
        """A file wins over the play's variables, as in viya4-deployment. For these that would be a guess."""
        for name in (name for name in THE_SITE if not self._is_decided(name)):
            said = {}
            for layer in self._layers(name):
                with contextlib.suppress(Wrong, ConvoyError):  # told as a mistake, if that layer counts
                    if value := typed(SETTINGS[name], layer.evaluated(layer.values[name], SETTINGS[name])):
                        said[layer.origin((name,))] = value
            if name == "KUBECONFIG" and self._state.kubeconfig:
                said[f"the Terraform state {self._state.path}"] = self._state.kubeconfig
            if name == "KUBECONFIG" and len(said) > 1:  # two files may well lead to one cluster
                said = {origin: server for origin, one in said.items() if (server := self._server_in(one, values))}
            if len(set(said.values())) > 1:
                raise ConvoyError(
                    f"{name} leads to {' and to '.join(f'{value} ({origin})' for origin, value in said.items())}.",
                    "Remove one, or give the one that is meant as an extra var or in the vars of include_role.",
                )

    def _server_in(self, kubeconfig: str, values: Object) -> str:
        """Empty for one that leads nowhere."""
        with contextlib.suppress(ConvoyError):
            return resolve({"kubeconfig": kubeconfig, "context": values["kube_context"]}, self._sources.env).server
        return ""

    def _refuse_other_state(self) -> None:
        """Ansible picks a role's tasks before the vars file is read. Installing or removing is not ours to guess."""
        for name, state in self._sources.states.items():
            said = self._file.values.get(name)
            if said is not None and said != state and name not in self._sources.extra:
                raise ConvoyError(
                    f"{name} is '{said}' ({self._file.place((name,))}), but this run would make it {state}.",
                    "Remove it from that file: the tags of deploy decide, or in your own playbook an Ansible variable.",
                )

    def _layers(self, name: str) -> list[_Layer]:
        """Those that hold the variable, from the weakest to the strongest."""
        state, sources = self._state, self._sources
        strong = state.strong
        if name in LEGACY_POSTGRES and self._value(SETTINGS["V4_CFG_POSTGRES_TYPE"]) != "external":
            strong = {}

        def by_ansible(value: Any, setting: Setting) -> Any:
            return sources.evaluate(value, setting.secret)

        def by_machine(value: Any, setting: Setting) -> Any:
            return _as_text(value)

        layers = (
            _Layer(state.weak, state.origin, by_machine),
            _Layer(sources.ordinary, lambda place: "an Ansible variable", by_ansible),
            _Layer(self._file.values, self._file.place, self._rendered),
            _Layer(strong, state.origin, by_machine),
            _Layer(sources.passed, lambda place: "a variable passed to the role", by_ansible),
            _Layer(sources.extra, lambda place: "an extra var", by_ansible),
        )
        return [layer for layer in layers if name in layer.values]

    def _value(self, setting: Setting) -> Any:
        """Mappings merge over all layers. Of any other value, the strongest counts."""
        name = setting.name
        merges = setting.type in ("dict", "annotations")
        layers = self._layers(name)
        if not merges:
            layers.reverse()
        value = None
        for layer in layers:
            try:
                found = self._typed(setting, layer)
            except Wrong as wrong:
                self._note_origin((name, *wrong.keys), layer)
                self._mistake((name, *wrong.keys), wrong.problem, wrong.fix)
                self._unread.add(name)
                break
            if found is None:
                continue
            value = merge(value, found)
            self._note_origins((name,), found, layer)
            if layer.values is self._state.weak:
                self._from_state.add(name)
            if not merges:
                break
        if value is None:
            value = clone(setting.default)
        else:
            self._given.add(name)
            value = value if name == SERVERS else plain(value)
        if value and setting.type == "path":
            return os.path.abspath(files.expand_home(value, self._sources.env))
        return value

    def _typed(self, setting: Setting, layer: _Layer) -> Any:
        try:
            value = layer.evaluated(layer.values[setting.name], setting)
        except ConvoyError as error:
            raise templates.not_evaluated(error) from None
        for doubt in templates.doubts(value):
            self._mistake((setting.name, *doubt.keys), doubt.problem, doubt.fix, matters=False)
        return self._accepted(setting, (setting.name,), value)

    def _accepted(self, setting: Setting, place: Place, value: Any) -> Any:
        try:
            return typed(setting, value)
        except Unusual as unusual:
            self._mistake(place, unusual.problem, unusual.fix, matters=False)
            return unusual.taken_as

    def _rendered(self, value: Any, setting: Setting) -> Any:
        state, sources = self._state, self._sources
        weaker = {**templates.fallbacks(sources.env), **_as_text(state.weak)}
        unset = {name: value for name, value in weaker.items() if name not in sources.ordinary}
        variables = {**unset, **self._file.values, **_as_text(state.strong)}
        return templates.rendered(value, setting, lambda text, secret: sources.render(text, variables, secret))

    def _note_origins(self, place: Place, value: Any, layer: _Layer) -> None:
        self._note_origin(place, layer)
        if place[0] == SERVERS and isinstance(value, dict):
            for key, child in value.items():
                self._note_origins((*place, key), child, layer)

    def _note_origin(self, place: Place, layer: _Layer) -> None:
        self._origins[paths.render(place)] = functools.partial(layer.origin, place)

    def _mistake(self, place: Place, problem: str, fix: str, matters: bool = True) -> None:
        subject = paths.render(place)
        self._mistakes.append(Mistake(subject, f"{subject} {problem}.", fix, matters))

    def _servers(self, values: Object) -> dict[str, Object]:
        older = {key: values[name] for name, key in LEGACY_POSTGRES.items() if values[name] is not None}
        if values["V4_CFG_POSTGRES_TYPE"]:
            older["internal"] = values["V4_CFG_POSTGRES_TYPE"] == "internal"
        servers = {}
        for role, given in {"default": None, **values[SERVERS]}.items():
            if isinstance(given, dict) or (given is None and role == "default"):
                inherited = older if role == "default" else {}
                servers[role] = self._server((SERVERS, role), {**inherited, **(given or {})})
                continue
            fix = "Indent it under a server such as default." if role in POSTGRES_KEYS else "Indent its keys under it."
            self._mistake((SERVERS, role), f"is {type_name(plain(given))}, not a server's settings", fix)
        return servers

    def _server(self, place: Place, given: Object) -> Object:
        server = {key: setting.default for key, setting in POSTGRES_KEYS.items()}
        for key, value in given.items():
            if key in POSTGRES_KEYS:
                try:
                    found = self._accepted(POSTGRES_KEYS[key], (*place, key), value)
                except Wrong as wrong:
                    self._mistake((*place, key), wrong.problem, wrong.fix)
                else:
                    if found is not None:
                        server[key] = found
            elif key not in UNUSED_POSTGRES_KEYS:
                self._unknown_key(place, key, value)
        return server

    def _unknown_key(self, place: Place, key: str, value: Any) -> None:
        if value is None:  # it may be the rest of a password, so it is not shown
            fix = "Remove it; if it is part of a value with a comma, quote that."
            self._mistake(place, "has an unknown key without a value", fix)
            return
        near = did_you_mean(key, POSTGRES_KEYS).strip()
        is_a_slip = bool(near) or isinstance(value, dict)
        fix = near or "Check its indentation, or remove it."
        self._mistake((*place, key), "is not a key of a server", fix, is_a_slip)
