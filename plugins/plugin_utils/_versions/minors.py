"""Kubernetes versions. Only the minor matters, and it is kept as an integer: as text or a float, 1.30 sorts wrongly."""

from __future__ import annotations

import functools
import re

from ...module_utils._base.errors import ConvoyError


def parse_minor(version: object) -> int:
    match = re.fullmatch(r"v?1\.(\d{1,2})(?:[.+-].*)?", str(version).strip(), re.IGNORECASE)
    if not match or isinstance(version, bool):
        raise ConvoyError(f"'{version}' is not a Kubernetes version.", "Write it like 1.30 or v1.30.2.")
    # An unquoted 1.30 arrives as 1.3, and the real 1.3 is from 2016.
    return int(match[1]) * 10 if re.fullmatch(r"1\.[2-9]", str(version)) else int(match[1])


def minor_text(minor: int) -> str:
    return f"1.{minor}"


@functools.lru_cache
def numbers(version: str) -> tuple[int, ...]:
    """A dotted version such as a chart's, without a v before it or a suffix after it."""
    match = re.match(r"v?(\d+(?:\.\d+)*)", version.strip())
    return tuple(map(int, match[1].split("."))) if match else ()
