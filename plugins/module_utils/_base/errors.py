"""The one error that users see. Its text names the thing, the cause and the next step."""

from __future__ import annotations

import sys


class ConvoyError(Exception):
    """Ends a task, or the work on one object, with a message and no traceback."""


def missing_library(package: str, purpose: str) -> ConvoyError:
    return ConvoyError(
        f"The Python library {package} is needed {purpose}, and {sys.executable} does not have it. "
        f"Install it with: {sys.executable} -m pip install {package}"
    )
