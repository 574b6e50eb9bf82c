"""Has Python itself load our private packages, so that it keeps their bytecode as it does for any library.

Ansible's loader compiles every file of a collection on every run. For ours that takes a third of a second, or a second
with the roles. Where the folder is read-only, Python compiles them each time too.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, ModuleSpec, SourceFileLoader
from types import ModuleType

_PLUGINS = __name__.partition(".plugin_utils.")[0]
_PRIVATE = (f"{_PLUGINS}.module_utils._", f"{_PLUGINS}.plugin_utils._")


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """An import leaves no garbage, yet ours would make the collector walk all of Ansible's objects."""
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            super().exec_module(module)
        finally:
            if was_enabled:
                gc.enable()


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None, /) -> ModuleSpec | None:
        if not (path and name.startswith(_PRIVATE)):
            return None
        return FileFinder(path[0], (_Loader, SOURCE_SUFFIXES)).find_spec(name)


def keep() -> None:
    sys.meta_path.insert(0, _Finder)
