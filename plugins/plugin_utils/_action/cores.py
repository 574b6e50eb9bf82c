"""All that differs between the versions of ansible-core.

From 2.19, text is a template only if it is marked as trusted. Before, all text is one unless it is marked as unsafe.
Ansible itself marks a task's result and a lookup's. What we hand to a templar, we mark here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import ansible.template
from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.template import Templar
from ansible.utils import unsafe_proxy

from ...module_utils._base.words import one_line
from .private_api import attribute, of_module

HAS_TAGS = hasattr(ansible.template, "trust_as_template")
PRINTS_MESSAGES = HAS_TAGS  # of a failed task, as lines. An older core has it only inside the JSON of the result
_UNDEFINED = re.compile(r"'\w+' is undefined|'[\w. ]+' has no attribute '[^']*'|[\w.]+ object has no element \w+")


class _Template(str):
    """Stands for the mark of trust."""


def as_template(text: str) -> str:
    return ansible.template.trust_as_template(text) if HAS_TAGS else _Template(text)


def may_be_evaluated(text: str) -> bool:
    return ansible.template.is_trusted_as_template(text) if HAS_TAGS else not hasattr(text, "__UNSAFE__")


def as_variables(value: Any) -> Any:
    """Of our own making: only what has passed `as_template` will be evaluated."""
    if HAS_TAGS or isinstance(value, _Template):
        return value
    if isinstance(value, dict):
        return {key: as_variables(child) for key, child in value.items()}
    return list(map(as_variables, value)) if isinstance(value, list) else unsafe_proxy.wrap_var(value)


def as_text(templar: Templar, template: str, **options: Any) -> Any:
    """An older core would make a list or a mapping of any text that looks like one, such as the password `[1]`."""
    options |= {} if HAS_TAGS else {"convert_data": False}
    return templar.template(template, **options)


def why_not_evaluated(error: BaseException) -> str:
    """An older core quotes the whole template, and each variable on the way, with any secret that stands in them."""
    if not HAS_TAGS:
        if undefined := _UNDEFINED.findall(str(error)):
            return str(undefined[-1])
        while isinstance(error, AnsibleError) and (inner := getattr(error, "orig_exc", None) or error.__context__):
            error = inner
    return one_line(getattr(error, "message", None) or str(error)).rstrip(".")


def as_native(value: Any) -> Any:
    """Without Ansible's marks and lazy containers, and with vaulted values decrypted."""
    if HAS_TAGS:
        return of_module("ansible.utils.vars", "transform_to_native_types")(value, redact=False)
    if is_vaulted_value(value):
        return as_native(value.data)
    if isinstance(value, str):
        return None if value.startswith("__omit_place_holder__") else str.__str__(value)
    if isinstance(value, Mapping):
        return {as_native(key): as_native(child) for key, child in value.items()}
    return list(map(as_native, value)) if isinstance(value, (list, tuple)) else value


def is_vaulted_value(value: Any) -> bool:
    """Whether it was written with !vault. It is decrypted once it is used as text."""
    return type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def file_of(value: object) -> str:
    """In which a variable's value was written, if that is known."""
    if not HAS_TAGS:
        return str(getattr(value, "ansible_pos", ("",))[0] or "")
    origin = of_module("ansible._internal._datatag._tags", "Origin.get_tag")(value)
    return str(origin.path or "") if origin else ""


def files_without_origins(action: ActionBase) -> Iterator[tuple[str, Any]]:
    """Each file that has been loaded, by its path. An older core does not note where a number or JSON came from."""
    yield from () if HAS_TAGS else attribute(action, "_loader._FILE_CACHE").items()
