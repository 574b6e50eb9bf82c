"""Ansible's own check of a module's arguments, for a task's and for those that a role's step passes on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.errors import UnsupportedError

from ...module_utils._base.errors import ConvoyError


def real_names(spec: Mapping[str, Any]) -> dict[str, str]:
    """The option that each name or alias stands for."""
    found = {}
    for name, option in spec.items():
        found.update(dict.fromkeys([name, *option.get("aliases", ())], name))
    return found


def validated(module: str, spec: dict[str, Any], args: dict[str, Any]) -> dict[str, Any]:
    """With types converted and defaults filled in.

    Raw options pass by, since the validator would copy a large definition several times.
    """
    raw = {name: value for name, value in args.items() if spec[name]["type"] == "raw"}
    checked = ArgumentSpecValidator(spec).validate({name: args[name] for name in args if name not in raw})
    if checked.error_messages:
        first = checked.errors[0]
        problem = f"unknown option {first.msg}" if isinstance(first, UnsupportedError) else first.msg
        raise ConvoyError(f"{module}: {problem.rstrip('.')}.", f"See ansible-doc {module}.")
    return {**checked.validated_parameters, **raw}
