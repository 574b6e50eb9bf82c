"""What the controller does for the releases and parts of a task: their keys, files and templates."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._base.words import type_name
from ...module_utils._engine import as_plain, noting_problems, refuse_input
from ...module_utils._translate.releases import without_unknown_keys
from .base import Arguments
from .batch import ClusterAction


class ChartAction(ClusterAction):
    rows: ClassVar[str]  # the option that lists them
    noun: ClassVar[str]

    def prepare(self, args: Arguments, env: dict[str, str], task_vars: dict[str, Any]) -> Arguments:
        args = super().prepare(args, env, task_vars)
        problems: list[str] = []
        if isinstance(args.get(self.rows), list):
            rows = list(enumerate(args[self.rows], 1))
            problems += [
                f"Entry {number} of {self.rows} is {type_name(row)}. Give a mapping with a name."
                for number, row in rows
                if not isinstance(row, dict)
            ]
            args[self.rows] = [
                self._prepared(row, number, env, task_vars, problems) for number, row in rows if isinstance(row, dict)
            ]
        if problems:
            self.refuse(args, env, problems)
        return args

    def refuse(self, args: Arguments, env: dict[str, str], problems: list[str]) -> None:
        refuse_input(problems)

    def _prepared(
        self, row: Arguments, number: int, env: dict[str, str], task_vars: dict[str, Any], problems: list[str]
    ) -> Arguments:
        """On a local connection, the files that a release names are also looked for in files/, and may be vaulted."""
        who = f"The {self.noun} {row.get('name') or f'number {number}'}"
        row = without_unknown_keys(row, self.spec[self.rows]["options"], who, problems)
        row = {key: value for key, value in row.items() if value is not None}

        def read(key: str, reading: Callable[[Any], Any]) -> None:
            given, row[key] = row[key], []
            with noting_problems(problems, f"{who}: "):
                row[key] = reading(given)

        if "values_templates" in row:
            read("values_templates", lambda given: self.rendered(given, env, task_vars))
        if self.is_local and "values_files" in row:
            read("values_files", lambda given: self.read_here(given, env, "values_files"))
        for key in ("post_renderer",) if row.get("repo") else ("post_renderer", "chart"):
            if self.is_local and row.get(key):
                row[key] = self.locate("files", str(row[key]), env) or row[key]
        if "definition" in row:
            read("definition", as_plain)
        if "src" in row and not boolean(row.get("remote_src", not self.is_local), strict=False):
            read("src", lambda given: self.read_here(given, env))
        if "template" in row:
            read("template", lambda given: self.rendered(given, env, task_vars))
            own = row.get("src", [])
            row["src"] = [*(own if isinstance(own, list) else [own]), *row.pop("template")]
        return row
