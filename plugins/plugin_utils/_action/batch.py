"""What the controller does for a batch task: role files, vault, templates and kubernetes.core's defaults."""

from __future__ import annotations

import os
import ssl
from typing import Any, ClassVar

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.parsing.vault import is_encrypted
from ansible.utils.display import Display

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._cluster import kubeconfig
from ...module_utils._engine import Source, as_plain, check_entry, is_url, read_path
from . import cores, inherited, private_api, templates
from .base import Arguments, ConvoyAction

ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # OpenSSL loads its ciphers for the first one: now, and not after each fork


class ClusterAction(ConvoyAction):
    """For every task that connects to a cluster."""

    is_renamed: ClassVar[bool] = False  # whether its tasks may have been those of kubernetes.core.k8s

    def prepare(self, args: Arguments, env: dict[str, str], task_vars: dict[str, Any]) -> Arguments:
        args = {**self._inherited_defaults(args), **args}
        if self.is_local and isinstance(args.get("kubeconfig"), str) and not kubeconfig.is_text(args["kubeconfig"]):
            parts = [self._kubeconfig_part(part, env) for part in args["kubeconfig"].split(os.pathsep) if part]
            args["kubeconfig"] = parts[0] if len(parts) == 1 else parts or ""
        return args

    def locate(self, folder: str, name: str, env: dict[str, str]) -> str | None:
        """In a role's or the play's `files/` or `templates/`, as Ansible looks for them."""
        try:
            return private_api.find_file(self, folder, files.expand_home(name, env))
        except AnsibleError:
            return None

    def require(self, folder: str, name: str, env: dict[str, str], advice: str = "") -> str:
        if found := self.locate(folder, name, env):
            return found
        searched = (
            "" if os.path.isabs(name) else f", in {', '.join(self._task.get_search_path())} or the {folder}/ there"
        )
        raise ConvoyError(f"{name} was not found on the controller{searched}.", f"Check the path{advice}.")

    def decrypt(self, data: bytes, path: str) -> bytes:
        """In memory: the plain text never reaches a disk."""
        if b"$ANSIBLE_VAULT" not in data[:20] or not is_encrypted(text := files.decode(data, path)):
            return data
        try:
            return private_api.decrypt(self, text)
        except AnsibleError:
            raise ConvoyError(
                f"{path} is vaulted, and no vault password opens it.", "Give one with --vault-id or -J."
            ) from None

    def read(self, path: str, what: str) -> str:
        return files.decode(self.decrypt(files.read_bytes(path, what), path), path)

    def _src_entries(self, entry: Any, env: dict[str, str], option: str) -> list[Any]:
        check_entry(entry, option)
        if is_url(entry):
            return [entry]
        if (
            self.is_local
            and self._connection.become
            and not os.access(path := self.locate("files", entry, env) or entry, os.R_OK)
        ):
            return [path]  # the other user may be able to read it
        path = self.require(
            "files", entry, env, "" if self.is_local else "; for a file on the managed host, set remote_src: true"
        )
        return [source.packed() for source in read_path(path, env, self.decrypt)]

    def read_here(self, given: Any, env: dict[str, str], option: str = "src") -> list[Any]:
        entries = given if isinstance(given, list) else [given]
        return [part for entry in entries for part in self._src_entries(entry, env, option)]

    def rendered(self, given: Any, env: dict[str, str], task_vars: dict[str, Any]) -> list[Any]:
        found = templates.render(given, self._templar, task_vars, lambda name: self._template(name, env))
        return [source.packed() for source in found]

    def _template(self, name: str, env: dict[str, str]) -> Source:
        path = self.require("templates", name, env)
        data = files.read_bytes(path, "the template")
        plain = self.decrypt(data, path)
        return Source(path, files.decode(plain, path), is_vaulted=plain is not data)

    def _inherited_defaults(self, args: Arguments) -> Arguments:
        found: Arguments = {}
        for layer in inherited.default_layers(self._task.module_defaults):
            try:
                defaults = self._templar.template(layer) if isinstance(layer, str) else layer
                found.update(self._templar.template(inherited.connection_part(defaults)))
            except AnsibleError as error:
                raise ConvoyError(
                    "The play's module_defaults for kubernetes.core choose the cluster, and cannot be evaluated: "
                    f"{cores.why_not_evaluated(error)}.",
                    "Correct them.",
                ) from None
            if self.is_renamed and (names := inherited.left_behind(defaults, self.spec, args)):
                Display().warning(
                    f"The module_defaults for kubernetes.core set {', '.join(names)}, which {self.module} does not "
                    f"inherit. Set that in the task, or in module_defaults for {self.module}."
                )
        return self._by_real_names({name: value for name, value in found.items() if name in self.spec})

    def _kubeconfig_part(self, name: str, env: dict[str, str], search: bool = True) -> Any:
        path = self.locate("files", name, env) if search else name
        if not path or not os.path.isfile(path) or not os.access(path, os.R_OK):
            return name
        data = files.read_bytes(path, "the kubeconfig")
        plain = self.decrypt(data, path)
        return path if plain is data else kubeconfig.parse(files.decode(plain, path), path)


class BatchAction(ClusterAction):
    def prepare(self, args: Arguments, env: dict[str, str], task_vars: dict[str, Any]) -> Arguments:
        args = super().prepare(args, env, task_vars)
        # A variable that is null is as empty as "", and a deletion by selection must not take it for "all".
        if args.get("state") == "absent" and (args.get("label_selectors") or args.get("delete_all")):
            args.update({name: "" for name in ("name", "namespace") if name in self._task.args and name not in args})
        given = [name for name in ("resource_definition", "src", "template") if name in args]
        if given == ["resource_definition"]:
            args["resource_definition"] = as_plain(args["resource_definition"])
        elif given == ["template"]:
            args["src"] = self.rendered(args.pop("template"), env, task_vars)
        elif given == ["src"] and not boolean(args.get("remote_src", not self.is_local), strict=False):
            args["src"] = self.read_here(args["src"], env)
        return args
