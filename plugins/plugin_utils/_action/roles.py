"""The action behind each step of a role. It reads the settings itself, so no secret becomes an Ansible variable."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleError
from ansible.template import Templar
from ansible.utils.display import Display

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.invocation import invoke
from ...module_utils._cluster import kubeconfig
from .._runs import Run, Step
from .._settings.model import Settings
from .._settings.reader import Sources, read_settings
from .._settings.tags import COMPONENTS, states_for
from .._settings.templates import as_typed, for_templates, is_one_reference
from . import cores, private_api, vaulted
from .batch import ClusterAction
from .printing import can_be_read, said_once, show
from .validation import validated

FLEET = "viya"  # the group of hosts that the shipped playbooks run for
_PLAYBOOKS = Path(__file__).parents[3] / "playbooks"
_IN_DEPLOY = "_convoy_deploy"  # a variable that the playbook deploy sets


class RoleAction(ClusterAction):
    """Always on the controller, whichever host the play is for."""

    _supports_async = False
    spec: ClassVar[dict[str, Any]] = {}

    role: ClassVar[str] = ""  # if its steps are those of baseline or viya
    install_steps: ClassVar[Collection[str]] = ()  # that role's, in their order

    def step(self) -> Step:
        raise NotImplementedError

    def components(self, tags: Collection[str]) -> Sequence[str]:
        """Those whose settings matter."""
        return ()

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = invoke(lambda: self._perform(task_vars or {}))
        site = _site_of(task_vars or {})
        prefix = f"[{site}] " if site else ""
        for warning in result.pop("warnings", ()):
            Display().warning(prefix + warning)
        printed = result.pop("table", "" if result.get("failed") else textwrap.indent(result["msg"], "  "))
        if printed and not (result.get("skipped") or self._task.no_log):
            show(textwrap.indent(textwrap.dedent(printed), f"  {prefix}") if site else printed)
        is_ours = Path((task_vars or {})["playbook_dir"]).resolve() == _PLAYBOOKS.resolve()
        if printed and is_ours and result.get("passed") is False and not can_be_read(self, is_ours):
            result["msg"] = result["msg"].partition("\n")[0]  # the next task fails with it, below the whole table
        return said_once(self, result, prefix, is_ours)

    def _perform(self, variables: dict[str, Any]) -> dict[str, Any]:
        try:
            self.heed_diff_false()
            self._refuse_after_a_failure(variables)
            settings = self.settings(variables)
        except ConvoyError as error:
            return {"failed": True, "changed": False, "msg": vaulted.masked(self, variables, str(error))}
        progress = None if self._task.no_log else lambda line: self._show(variables, line)
        return Run(settings, validated, bool(self._task.check_mode), bool(self._task.diff), progress).perform(
            self.step()
        )

    def _refuse_after_a_failure(self, variables: dict[str, Any]) -> None:
        """With ignore_errors on the role, Ansible goes on to the next step, which would deploy an older build."""
        steps, own = list(self.install_steps), self._task.args.get("step")
        for step in steps[: steps.index(own)] if own in steps and self._task.ignore_errors else ():
            if variables.get(f"{self.role}_{step}_result", {}).get("failed"):
                raise ConvoyError(f"The step {self.role}_{step} has failed, so this one was not run.", "Mend that.")

    def _states(self, variables: dict[str, Any]) -> dict[str, str]:
        """Each step of deploy checks the tags for itself, since --start-at-task may begin at any."""
        if variables.get(_IN_DEPLOY):
            names = [f"{component}_state" for component in COMPONENTS]
            own = {name: self._evaluate(variables[name], False) for name in names if name in variables}
            return states_for(variables.get("ansible_run_tags", ()), variables.get("ansible_skip_tags", ()), own)
        step = self._task.args.get("step")
        if step == "remove" or step in self.install_steps:
            return {f"{self.role}_state": "absent" if step == "remove" else "present"}
        return {}

    def other_sites(self, variables: dict[str, Any]) -> dict[str, Settings | ConvoyError]:
        """Those of the play, and the rest of the fleet: --limit does not make a clash harmless."""
        own, hostvars = variables["inventory_hostname"], variables["hostvars"]
        fleet = variables["groups"].get(FLEET, ()) if FLEET in variables["group_names"] else ()
        of_the_host = private_api.variables_of(hostvars, own)
        shared = {name: value for name, value in variables.items() if name not in of_the_host}
        found: dict[str, Settings | ConvoyError] = {}
        templar = self._templar
        for host in (host for host in dict.fromkeys((*variables["ansible_play_hosts_all"], *fleet)) if host != own):
            theirs = {**shared, **private_api.variables_of(hostvars, host)}
            self._templar = templar.copy_with_new_env(available_variables=theirs)
            try:
                found[host] = self._read(theirs)
            except ConvoyError as error:
                found[host] = error
            finally:
                self._templar = templar
        return found

    def settings(self, variables: dict[str, Any]) -> Settings:
        return self._read(variables)

    def _read(self, variables: dict[str, Any]) -> Settings:
        env = self._environment()
        os.environ.update(env)  # boto3 reads only the process's own, and this process is the task's alone
        given, passed = private_api.extra_vars(self), private_api.passed_to_role(self)
        tags = variables.get("ansible_run_tags", ())
        sources = Sources(
            env,
            given,
            {name: value for name, value in variables.items() if name not in given},
            self._evaluate,
            lambda text, own, secret: self._render(text, secret, own, variables, {**passed, **given}),
            self.read,
            lambda text: self.decrypt(text.encode(), "this value").decode(),
            tuple(tags) if variables.get(_IN_DEPLOY) else (),
            Path(private_api.play_folder(), "convoy"),
            self._states(variables),
            passed,
            vaulted.in_variables(self, variables),
            vaulted.is_vaulted,
        )
        settings = read_settings(sources, self.components(tags))
        settings = replace(settings, site=_site_of(variables), is_of_a_fleet=FLEET in variables.get("group_names", ()))
        if isinstance(settings.kubeconfig, str) and not kubeconfig.is_text(settings.kubeconfig):
            parts = [
                self._kubeconfig_part(files.expand_home(part, env), env, search=False)
                for part in settings.kubeconfig.split(":")
            ]
            settings = replace(settings, kubeconfig=parts[0] if len(parts) == 1 else parts)
        return settings

    def _evaluate(self, value: Any, secret: bool) -> Any:
        """A secret is evaluated only if all of it is one reference, such as {{ vault_password }}."""
        if isinstance(value, Mapping):
            return {str(key): self._evaluate(child, key == "password") for key, child in value.items()}
        if secret and isinstance(value, str) and not is_one_reference(value):
            text = cores.as_native(value)
            return as_typed(text) if cores.may_be_evaluated(value) else text
        try:
            return _evaluated(self._templar, value, secret)
        except AnsibleError as error:
            raise ConvoyError("it is not a valid reference" if secret else cores.why_not_evaluated(error)) from None

    def _render(
        self, text: str, secret: bool, own: dict[str, Any], variables: dict[str, Any], given: Mapping[str, Any]
    ) -> Any:
        templar = self._templar.copy_with_new_env(
            available_variables={**variables, **cores.as_variables(for_templates(own, cores.as_template)), **given}
        )
        try:
            return _evaluated(templar, cores.as_template(str(text)), secret)
        except AnsibleError as error:
            raise ConvoyError(cores.why_not_evaluated(error)) from None


def _evaluated(templar: Templar, value: Any, secret: bool) -> Any:
    return cores.as_native(cores.as_text(templar, value) if secret else templar.template(value))


def _site_of(variables: Mapping[str, Any]) -> str:
    host = str(variables.get("inventory_hostname", "localhost"))
    return "" if host == "localhost" and FLEET not in variables.get("group_names", ()) else host
