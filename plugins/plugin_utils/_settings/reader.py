"""Reads the settings from all their sources, in viya4-deployment's order, and notes every mistake."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base import files, paths
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, clone, merge
from ...module_utils._base.words import did_you_mean, type_name
from . import derived, rules
from .model import Settings
from .table import (
    LEGACY_POSTGRES,
    POSTGRES_KEYS,
    RETIRED_KEYS,
    ROLE_VARIABLES,
    SETTINGS,
    WITHOUT_EFFECT,
    Setting,
    downloads,
)
from .terraform_state import read_state
from .values import Wrong, plain, typed
from .vars_file import Literal, VarsFile

SERVERS = "V4_CFG_POSTGRES_SERVERS"
_JINJA = re.compile(r"\{[{%]")
_OURS = re.compile(r"(?i)v4[_m]|preflight_|baseline_|viya_")
Place = tuple[str, ...]


@dataclass(frozen=True)
class Sources:
    """What the caller has to offer. The defaults serve where there is no Ansible."""

    env: Mapping[str, str]
    extra: Mapping[str, Any] = field(default_factory=dict)
    ordinary: Mapping[str, Any] = field(default_factory=dict)  # of the play and the inventory
    evaluate: Callable[[Any, bool], Any] = lambda value, secret: value  # one of those two kinds of variable
    render: Callable[[str, Object], Any] = lambda text, variables: text  # a template in the vars file
    read: Callable[[str, str], str] = files.read_text  # a file that may be vaulted
    decrypt: Callable[[str], str] = str


def read_settings(sources: Sources, components: Iterable[str]) -> Settings:
    """Raises only if CONFIG or TFSTATE cannot be read at all."""
    return _Reader(sources, Settings(tuple(components), sources.env)).read()


class _Reader:
    def __init__(self, sources: Sources, settings: Settings) -> None:
        self._sources, self._settings = sources, settings
        self._file = VarsFile("", "", str)
        self._mistakes: list[tuple[str, str, str, bool]] = []

    def read(self) -> Settings:
        settings, sources = self._settings, self._sources
        if path := self._value(SETTINGS["CONFIG"]):
            self._file = VarsFile(sources.read(path, "CONFIG"), path, sources.decrypt)
        if path := self._value(SETTINGS["TFSTATE"]):
            settings.state = read_state(sources.read(path, "TFSTATE"), path)
        self._mistakes.clear()
        settings.values = {name: self._value(setting) for name, setting in SETTINGS.items()}
        settings.values[SERVERS] = self._servers()
        if settings.state.kubeconfig and "KUBECONFIG" not in sources.extra:
            settings.kubeconfig = settings.state.kubeconfig
        else:
            settings.kubeconfig = settings["KUBECONFIG"]
        for mistake in self._mistakes:  # only now is it known which settings this run uses
            settings.mistake(*mistake)
        self._check_names()
        derived.complete(settings)
        rules.check(settings)
        return settings

    def _value(self, setting: Setting) -> Any:
        name, state, sources = setting.name, self._settings.state, self._sources
        strong = (
            state.strong
            if name not in LEGACY_POSTGRES or self._value(SETTINGS["V4_CFG_POSTGRES_TYPE"]) == "external"
            else {}
        )
        layers = (state.weak, sources.ordinary, self._file.values, strong, sources.extra)
        present = [layer for layer in layers if name in layer]
        value = None
        for layer in present if setting.type == "dict" else reversed(present):
            try:
                found = typed(setting, self._evaluated(layer, setting))
            except Wrong as wrong:
                self._wrong((name,), layer is self._file.values, *wrong.args)
                break
            value = value if found is None else merge(value, found)
            if value is not None and setting.type != "dict":
                break
        if value is not None:
            self._settings.given.add(name)
        value = clone(setting.default) if value is None else value if name == SERVERS else plain(value)
        return os.path.abspath(files.expand_home(value, sources.env)) if value and setting.type == "path" else value

    def _evaluated(self, layer: Mapping[str, Any], setting: Setting) -> Any:
        try:
            if layer is self._file.values:
                return self._rendered(layer[setting.name], (setting.name,), setting.secret)
            if layer is self._sources.extra or layer is self._sources.ordinary:
                return self._sources.evaluate(layer[setting.name], setting.secret)
        except ConvoyError as error:
            raise Wrong(
                f"cannot be evaluated: {error}", "Correct it, or tag it !unsafe if its braces are text."
            ) from None
        return layer[setting.name]

    def _rendered(self, value: Any, place: Place, secret: bool) -> Any:
        if isinstance(value, dict):
            return {
                key: self._rendered(child, (*place, key), is_secret_key(place[0], key)) for key, child in value.items()
            }
        if isinstance(value, list):
            return [self._rendered(child, place, secret) for child in value]
        if not isinstance(value, str) or isinstance(value, Literal) or not _JINJA.search(value):
            return value
        if not secret:
            return self._sources.render(value, {**self._file.values, **self._settings.state.strong})
        if re.fullmatch(r"\{\{.*\}\}", value):
            fix = "If it is the password, tag it !unsafe. If it is a reference, use a !vault value or pass it with -e."
            self._wrong(
                place, True, "looks like a template, but a secret in the vars file is taken as written", fix, False
            )
        return value

    def _wrong(self, place: Place, in_file: bool, problem: str, fix: str, matters: bool = True) -> None:
        where = f" ({self._file.place(place)})" if in_file else ""
        self._mistakes.append((place[0], f"{paths.render(place)} {problem}{where}.", fix, matters))

    def _servers(self) -> dict[str, Object]:
        values = self._settings.values
        older = {key: values[name] for name, key in LEGACY_POSTGRES.items() if values[name] is not None}
        if values["V4_CFG_POSTGRES_TYPE"]:
            older["internal"] = values["V4_CFG_POSTGRES_TYPE"] == "internal"
        servers = {}
        for role, given in {"default": None, **values[SERVERS]}.items():
            in_file = paths.get(self._file.values, (SERVERS, role)) is not paths.MISSING
            if not isinstance(given, dict) and (given is not None or role != "default"):
                fix = (
                    "Indent it under a server such as default."
                    if role in POSTGRES_KEYS
                    else "Indent its keys under it."
                )
                self._wrong((SERVERS, role), in_file, f"is {type_name(plain(given))}, not a server's settings", fix)
            else:
                servers[role] = self._server(
                    (SERVERS, role), {**(older if role == "default" else {}), **(given or {})}, in_file
                )
        return servers

    def _server(self, place: Place, given: Object, in_file: bool) -> Object:
        server = {key: setting.default for key, setting in POSTGRES_KEYS.items()}
        for key, value in given.items():
            if key not in POSTGRES_KEYS and value is None:  # it may be the rest of a password, so it is not shown
                fix = "Remove it; if it is part of a value with a comma, quote that."
                self._wrong(place, in_file, "has an unknown key without a value", fix)
                continue
            if key not in POSTGRES_KEYS:
                near = did_you_mean(key, POSTGRES_KEYS)
                fix = near.strip() or "Check its indentation, or remove it."
                self._wrong(
                    (*place, key), in_file, "is not a key of a server", fix, bool(near) or isinstance(value, dict)
                )
                continue
            try:
                found = typed(POSTGRES_KEYS[key], value)
            except Wrong as wrong:
                self._wrong((*place, key), in_file, *wrong.args)
            else:
                server[key] = server[key] if found is None else found
        return server

    def _check_names(self) -> None:
        settings, sources = self._settings, self._sources
        names = [*self._file.values, *(name for name in sources.extra if _OURS.match(name))]
        names += [name for name in sources.ordinary if name.upper().startswith("V4_")]
        for name in dict.fromkeys(name for name in names if name not in SETTINGS and name not in ROLE_VARIABLES):
            where = f" ({self._file.place((name,))})" if name in self._file.values else ""
            reason = next((why for pattern, why in WITHOUT_EFFECT.items() if re.fullmatch(pattern, name)), None)
            if name in RETIRED_KEYS:
                needed = (
                    "viya" in settings.components and downloads(settings.values) and not settings[RETIRED_KEYS[name]]
                )
                fix = f"Create new keys at developer.sas.com, and set {RETIRED_KEYS[name]}." if needed else "Remove it."
                settings.mistake(
                    name, f"{name} is a key for api.sas.com, and those ended on 2026-04-20{where}.", fix, needed
                )
            elif reason:
                settings.mistake(name, f"{name} has no effect: {reason}{where}.", "Remove it.", matters=False)
            elif near := _nearest(name):
                meant = settings.uses(near) and near not in settings.given
                settings.mistake(name, f"{name} is not a variable{where}.", f"Did you mean {near}?", meant)
            elif _OURS.match(name):
                settings.mistake(name, f"{name} is not a variable{where}.", "Remove it.", matters=False)


def for_templates(value: Any, trust: Callable[[str], str], secret: bool = False) -> Any:
    """The vars file's values as its own templates see them. They may refer to each other, but a secret stays text."""
    if isinstance(value, dict):
        return {
            k: for_templates(v, trust, k == "password" or (k in SETTINGS and SETTINGS[k].secret))
            for k, v in value.items()
        }
    if isinstance(value, list):
        return [for_templates(child, trust) for child in value]
    if isinstance(value, str) and _JINJA.search(value) and not secret and not isinstance(value, Literal):
        return trust(str(value))
    return str(value) if isinstance(plain(value), float) else plain(value)


def is_secret_key(name: str, key: object) -> bool:
    return name == SERVERS and key == "password"


def _nearest(name: str) -> str | None:
    """Without the prefix, which would make all names look alike."""
    stems = {known.upper().removeprefix("V4_CFG_"): known for known in SETTINGS}
    near = difflib.get_close_matches(re.sub(r"^V4_?(CFG|CGF|CONFIG)?_", "", name.upper()), stems, 1, 0.86)
    return stems[near[0]] if near else None
