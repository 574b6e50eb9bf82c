"""The controller side of every task: runs the logic in this process if it can, and as a module if not.

Ansible loads an action plugin before it forks a worker for each task. So action plugins import their logic at the
top, where it is loaded once for all tasks.
"""

from __future__ import annotations

import os
import sys
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.invocation import HIDE_VALUES, VAULTED, Invocation, Logic, invoke
from ...module_utils._base.words import did_you_mean
from . import cores, private_api, vaulted
from .printing import said_once, show
from .validation import real_names, validated

Arguments = dict[str, Any]


class ConvoyAction(ActionBase):
    _supports_check_mode = True
    _supports_async = True

    module: ClassVar[str]
    spec: ClassVar[dict[str, Any]]
    logic: ClassVar[Logic]

    def prepare(self, args: Arguments, env: dict[str, str], task_vars: dict[str, Any]) -> Arguments:
        """What only the controller can do to the arguments."""
        return args

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        host = (task_vars or {}).get("inventory_hostname")
        return said_once(self, self._outcome(task_vars or {}), "" if host == "localhost" else f"[{host}] ")

    def _outcome(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        try:
            self.heed_diff_false()
            env = self._environment()
            args = self.prepare(self._by_real_names(self._task.args), env, task_vars)
            params = validated(self.module, self.spec, args)
            is_here = self._can_run_here(task_vars)
            hidden = vaulted.for_task(self, task_vars, args, is_here)
            if not is_here:
                return self._run_as_module({**args, VAULTED: hidden}, task_vars)
        except ConvoyError as error:
            return {"failed": True, "changed": False, "msg": vaulted.masked(self, task_vars, str(error))}
        progress = None if self._task.no_log else lambda line: self._show(task_vars, line)
        call = Invocation(params, env, bool(self._task.check_mode), bool(self._task.diff), progress, hidden)
        result = invoke(lambda: type(self).logic(call))
        for warning in result.pop("warnings", ()):
            if not self._task.no_log:
                Display().warning(warning)
        return result

    def heed_diff_false(self) -> None:
        """Ansible tells a module only that there is to be no diff, and not whether someone has said so."""
        if not self._task.diff and private_api.is_keyword_written(self, "diff"):
            given = self._task.environment or []
            self._task.environment = [*(given if isinstance(given, list) else [given]), {HIDE_VALUES: "1"}]

    @property
    def is_local(self) -> bool:
        return self._connection.transport in ("local", "ansible.builtin.local")

    def _by_real_names(self, given: Arguments) -> Arguments:
        real = real_names(self.spec)
        args: Arguments = {}
        for name, value in cores.as_native(given).items():
            if name not in real:
                raise ConvoyError(
                    f"{self.module} has no option {name}.{did_you_mean(name, real)}", f"See ansible-doc {self.module}."
                )
            if value is not None:
                args[real[name]] = value
        return args

    def _environment(self) -> dict[str, str]:
        own = cores.as_native(private_api.task_environment(self))
        return {**os.environ, **{str(name): str(value) for name, value in own.items()}}

    def _can_run_here(self, task_vars: dict[str, Any]) -> bool:
        if not self.is_local or self._connection.become or self._task.async_val:
            return False
        host_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, task_vars)
        chosen = str(self._templar.template(host_vars.get("ansible_python_interpreter")) or "auto")
        if chosen.startswith("auto"):
            return True
        # Not by the links' target alone: every virtual environment leads to the same program.
        return all(form(chosen) == form(sys.executable) for form in (os.path.dirname, os.path.realpath))

    def _run_as_module(self, args: Arguments, task_vars: dict[str, Any]) -> dict[str, Any]:
        in_background = bool(self._task.async_val) and not self._connection.has_native_async
        result: dict[str, Any] = self._execute_module(self.module, args, task_vars=task_vars, wrap_async=in_background)
        if not in_background:
            private_api.remove_remote_folder(self)
        result.pop("invocation", None)
        for line in () if self._task.no_log else result.get("plan", ()):
            self._show(task_vars, line)
        return result

    def _show(self, task_vars: dict[str, Any], line: str) -> None:
        show(f"  [{task_vars.get('inventory_hostname')}] {line}", "bright gray")
