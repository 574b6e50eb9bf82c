"""What our lookups share: plain arguments in, and errors without a traceback out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.words import did_you_mean
from .cores import as_native


def answer(
    lookup: LookupBase,
    terms: list[Any],
    given: dict[str, Any],
    variables: Any,
    logic: Callable[[list[Any], dict[str, Any]], list[Any]],
) -> list[Any]:
    lookup.set_options(var_options=variables, direct=given)
    options = {name: value for name, value in lookup.get_options().items() if name != "_terms"}
    if unknown := next((name for name in given if name not in options), None):
        raise AnsibleError(f"There is no option {unknown}.{did_you_mean(unknown, options)} Use: {', '.join(options)}.")
    try:
        return logic(as_native(list(terms)), as_native(options))
    except ConvoyError as error:
        message = str(error)
    raise AnsibleError(message)
