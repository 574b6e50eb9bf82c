"""Jinja in the vars file.

viya4-deployment evaluates every value. A password may hold braces by chance, so here a secret is evaluated only if
all of it is one reference, and no message shows what it says.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...module_utils._base.errors import ConvoyError
from .table import SERVERS, SETTINGS, Setting
from .values import Wrong, plain
from .vars_file import Literal

Render = Callable[[str, bool], Any]  # of a text, and whether that is a secret

_JINJA = re.compile(r"\{[{%]")
_REFERENCE = re.compile(r"""\{\{-?\s*[(\['"A-Za-z_](?:(?!\}\}).)*\}\}""", re.DOTALL)
_STATEMENT = re.compile(r"\{%-?\s*[a-z]+\b.*%\}", re.DOTALL)
_USER_FACTS = {"ansible_user_dir": "HOME", "ansible_user_id": "USER"}
_UNSAFE = "tag it !unsafe if its braces are text."
_ONE_REFERENCE = f"Write one reference, as in \"{{{{ 'text' ~ name }}}}\", or {_UNSAFE}"


class AsTyped(str):
    """A secret that looks like a template, and is used with its braces all the same."""


def is_one_reference(text: str) -> bool:
    """Such as {{ vault_password }} or {{ lookup('env', 'PASSWORD') }}."""
    return bool(_REFERENCE.fullmatch(text.strip()))


def as_typed(text: str) -> str:
    return AsTyped(text) if _REFERENCE.search(text) or _STATEMENT.search(text) else text


def doubts(value: Any, keys: tuple[str, ...] = ()) -> Iterator[Wrong]:
    if isinstance(value, AsTyped):
        problem = "looks like a template but is not one reference, so it is used with its braces"
        yield Wrong(problem, _ONE_REFERENCE, keys)
    if isinstance(value, dict):
        for key, child in value.items():
            yield from doubts(child, (*keys, key))


def not_evaluated(error: ConvoyError, keys: tuple[str, ...] = ()) -> Wrong:
    return Wrong(f"cannot be evaluated: {error}", f"Correct it, or {_UNSAFE}", keys)


def rendered(value: Any, setting: Setting, render: Render, keys: tuple[str, ...] = ()) -> Any:
    """A value of the vars file, with its templates evaluated. `keys` lead to it within the setting."""
    if isinstance(value, dict):
        return {key: rendered(child, setting, render, (*keys, key)) for key, child in value.items()}
    if isinstance(value, list):
        return [rendered(child, setting, render, keys) for child in value]
    if not _is_template(value):
        return value
    if setting.secret or (setting.name == SERVERS and keys[-1:] == ("password",)):
        return _secret(value, render, keys)
    try:
        return render(value, False)
    except ConvoyError as error:
        raise not_evaluated(error, keys) from None


def _secret(text: str, render: Render, keys: tuple[str, ...]) -> Any:
    if not isinstance(as_typed(text), AsTyped):
        return text
    try:
        value = render(text, True)
    except ConvoyError:
        if not is_one_reference(text):
            return AsTyped(text)  # viya4-deployment could not have evaluated it either
        problem = "is a reference to a variable that is not defined or a lookup that fails, or is not valid Jinja"
        raise Wrong(problem, f"Provide what it refers to, or {_UNSAFE}", keys) from None
    if not is_one_reference(text) and value != text:
        problem = "mixes text with a reference, so it is not clear whether its braces are part of the secret"
        raise Wrong(problem, _ONE_REFERENCE, keys)
    if value in (None, ""):
        raise Wrong("is a reference to something that is empty", "Set the variable that it refers to.", keys)
    return value


def fallbacks(env: Mapping[str, str]) -> dict[str, Any]:
    """What a template can count on in viya4-deployment: the roles' defaults, and the facts about the user."""
    literal = {name: Literal(value) for name, value in env.items()}
    defaults = {name: setting.default for name, setting in SETTINGS.items() if setting.default is not None}
    facts = {fact: literal[name] for fact, name in _USER_FACTS.items() if name in literal}
    return {
        **defaults,
        "DEPLOY_DIR": "{{ BASE_DIR }}/{{ CLUSTER_NAME }}/{{ NAMESPACE }}",
        "ansible_env": literal,
        **facts,
    }


def for_templates(value: Any, trust: Callable[[str], str], secret: bool = False) -> Any:
    """The vars file's values as its own templates see them, so that they can refer to each other."""
    if isinstance(value, dict):
        return {key: for_templates(child, trust, _is_secret_name(key)) for key, child in value.items()}
    if isinstance(value, list):
        return [for_templates(child, trust) for child in value]
    if _is_template(value) and (not secret or is_one_reference(value)):
        return trust(str(value))
    if secret and isinstance(value, str):
        return str(value)
    return str(value) if isinstance(plain(value), float) else plain(value)


def _is_secret_name(name: str) -> bool:
    return name == "password" or (name in SETTINGS and SETTINGS[name].secret)


def _is_template(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Literal) and bool(_JINJA.search(value))
