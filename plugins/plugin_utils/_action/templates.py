"""Renders the `template` option on the controller."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.template import Templar
from jinja2 import TemplateSyntaxError

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.words import did_you_mean, type_name
from ...module_utils._engine import Source
from . import cores

_TEXT = ("newline_sequence", "variable_start_string", "variable_end_string", "block_start_string", "block_end_string")
_FLAGS = {"trim_blocks": True, "lstrip_blocks": False}
_NEWLINES = {"\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}


def render(option: Any, templar: Templar, task_vars: dict[str, Any], read: Callable[[str], Source]) -> list[Source]:
    # In a template Ansible renders `omit` as nothing, and "" is not the same as a missing storageClassName.
    omit = f"omitted{secrets.token_hex(8)}"
    own = templar.copy_with_new_env(available_variables={**task_vars, "omit": omit}, searchpath=_search_path(task_vars))
    rendered = []
    for entry in option if isinstance(option, list) else [option]:
        path, overrides = _settings({"path": entry} if isinstance(entry, str) else entry)
        name, text, _omit, is_vaulted = read(path)
        try:
            # The comment keeps a template that is one expression from being returned as a Python value.
            result = cores.as_text(own, cores.as_template(text + "\n#"), escape_backslashes=False, overrides=overrides)
        except (AnsibleError, TypeError, ValueError) as error:
            raise _not_rendered(name, error, is_vaulted) from None
        output = str(cores.as_native(result)).removesuffix("#")
        rendered.append(Source(f"{name} as rendered", output, omit if omit in output else "", is_vaulted))
    return rendered


def _search_path(task_vars: dict[str, Any]) -> list[str]:
    """Where {% include %} looks."""
    return [path for folder in task_vars.get("ansible_search_path", []) for path in (f"{folder}/templates", folder)]


def _not_rendered(name: str, error: Exception, is_vaulted: bool) -> ConvoyError:
    said, line = cores.why_not_evaluated(error), _line_of(error)
    step = "Correct it; if its braces are not Jinja, give it as src, or set variable_start_string."
    if undefined := re.search(r"'\w+' is undefined$", said):
        said, step = undefined[0], f"Define that variable. Or {step[0].lower()}{step[1:]}"
    elif is_vaulted:
        said = "Jinja's message is hidden, as it would quote the vaulted file"
    return ConvoyError(f"The template {name}{f', line {line},' if line else ''} cannot be rendered: {said}.", step)


def _line_of(error: BaseException | None) -> int:
    """Jinja knows it of a syntax error."""
    while error and not isinstance(error, TemplateSyntaxError):
        error = error.__cause__ or error.__context__
    return error.lineno if isinstance(error, TemplateSyntaxError) else 0


def _settings(entry: Any) -> tuple[str, dict[str, Any]]:
    if not isinstance(entry, dict) or not isinstance(entry.get("path"), str):
        raise ConvoyError(
            f"An entry of template is {type_name(entry)} with no path.", "Give a path, or a mapping with one."
        )
    known = ("path", *_TEXT, *_FLAGS)
    if unknown := next((key for key in entry if key not in known), None):
        raise ConvoyError(
            f"template has no setting {unknown}.{did_you_mean(str(unknown), known)}", f"Use: {', '.join(known)}."
        )
    overrides: dict[str, Any] = {
        key: _NEWLINES.get(str(entry[key]), str(entry[key])) for key in _TEXT if entry.get(key)
    }
    overrides.update({key: boolean(entry.get(key, default), strict=False) for key, default in _FLAGS.items()})
    return entry["path"], overrides
