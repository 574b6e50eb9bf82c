"""The settings of one run: typed, complete and frozen, with what was wrong in them.

Each variable is an attribute of its own name, such as `settings.NAMESPACE`. Nothing changes one, so checks on several
threads can share it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, waive
from ...module_utils._base.objects import Object
from ...module_utils._kube.secrets import texts_in
from .._versions.releases import Table, ViyaRelease
from .table import SETTINGS
from .terraform_state import TerraformState
from .variables import Variables

_WAY_TO_THE_CLUSTER = ("", "CONFIG", "TFSTATE", "KUBECONFIG", "kube_context")
INTERNAL = {
    "aws": {"service.beta.kubernetes.io/aws-load-balancer-internal": "true"},
    "azure": {"service.beta.kubernetes.io/azure-load-balancer-internal": "true"},
    "gcp": {"networking.gke.io/load-balancer-type": "Internal"},
}


class Mistake(NamedTuple):
    subject: str  # a variable, or a path within one
    message: str
    fix: str
    matters: bool = True  # otherwise it only warns


class ChartSettings(NamedTuple):
    """The six variables that each chart of the baseline has."""

    name: str
    namespace: str
    chart_url: str
    chart_name: str
    chart_version: str | None
    config: Object

    @property
    def place(self) -> tuple[str, str]:
        return self.namespace, self.name


class DiskSettings(NamedTuple):
    """The variables of a disk class. Each cloud has only some of them."""

    name: str = ""
    create: bool = True
    override: Object | None = None
    reclaim_policy: str = "Delete"
    throughput: int = 0
    volume_type: str = ""  # AWS
    iops: int = 0
    iopspergb: int | None = None
    sku_name: str = ""  # Azure
    diskiops: int = 0
    disk_type: str = ""  # Google Cloud


@dataclass(frozen=True, repr=False)
class Settings(Variables):
    components: tuple[str, ...]
    env: Mapping[str, str]
    scratch: Path  # a private folder that lasts as long as the play. It may not exist yet
    values: Mapping[str, Any]  # by name, for code that goes through a table of variables. None stands for not set
    given: frozenset[str] = frozenset()
    from_state: frozenset[str] = frozenset()  # of those, what the state suggests and nothing overrides
    unread: frozenset[str] = frozenset()  # set to something that was refused, so neither given nor missing
    adopted: frozenset[str] = frozenset()  # not given, and taken from the live site
    origins: Mapping[str, Callable[[], str]] = field(default_factory=dict)  # by a value's path: where it was set
    state: TerraformState = field(default_factory=TerraformState)
    findings: tuple[Finding, ...] = ()
    table: Table = field(default_factory=Table)
    release: ViyaRelease | None = None  # as the variables name it, or else the assets
    kubeconfig: Any = None  # a path, a list of them, or the text itself
    vaulted: tuple[str, ...] = ()  # the texts among the variables that have come out of a vault
    site: str = ""  # its name in the inventory. Empty for localhost
    is_of_a_fleet: bool = False  # in the group that the shipped playbooks run for
    others: Mapping[str, Settings | ConvoyError] = field(default_factory=dict)  # by site; only the preflight has them

    def __post_init__(self) -> None:
        attributes = vars(self)  # the one way into a frozen object
        attributes["values"] = MappingProxyType(dict(self.values))
        for name, setting in SETTINGS.items():
            attributes[name] = "" if self.values[name] is None and setting.is_text else self.values[name]

    def with_values(self, values: Mapping[str, object]) -> Settings:
        return replace(self, values={**self.values, **values})

    def with_origin(self, name: str, value: object, origin: str) -> Settings:
        return replace(self.with_values({name: value}), origins={**self.origins, name: lambda: origin})

    def with_mistakes(self, mistakes: Iterable[Mistake]) -> Settings:
        """A mistake only warns if this run does not use the variable."""
        findings = list(self.findings)
        refused = set()
        for subject, message, fix, matters in mistakes:
            if subject in refused:
                continue  # a value that was refused is not reported again as missing
            if matters:
                refused.add(subject)
            name = re.split(r"[.\[]", subject)[0] or subject
            used = name not in SETTINGS or self.uses(name)
            ending = "." if used else ". This run does not use it."
            text = message.removesuffix(".") + self.origin(subject) + ending
            level = Level.FAIL if used and matters else Level.WARN
            findings.append(Finding(level, text, fix, f"settings.{name}"))
        return replace(self, findings=tuple(findings))

    def chart(self, prefix: str) -> ChartSettings:
        return ChartSettings(*(self.values[f"{prefix}_{part.upper()}"] for part in ChartSettings._fields))

    def disk(self, stem: str) -> DiskSettings:
        """`stem` is such as AZURE_CRUNCHY_STORAGE_CLASS."""
        names = {part: f"{stem}_{part.upper()}" for part in DiskSettings._fields}
        names.update(create=f"CREATE_{stem}", override=stem)
        return DiskSettings(**{part: self.values[name] for part, name in names.items() if name in SETTINGS})

    def uses(self, name: str) -> bool:
        setting = SETTINGS[name]
        return bool(set(setting.parts) & set(self.components) and setting.when(self.values))

    def origin(self, subject: str) -> str:
        """Where a variable, or a key of a server, was set: in brackets after a space. Empty for a default."""
        return f" ({self.origins[subject]()})" if subject in self.origins else ""

    def named(self, subject: str) -> str:
        return subject + self.origin(subject)

    def require_sound(self, only: tuple[str, ...] | None = None) -> None:
        """For a step that may be run without its preflight.

        `only` names what it reads, beside the way to the cluster.
        """
        standing = [f for f in waive(self.findings, self.preflight_waive) if f.level is Level.FAIL]
        if only is not None:
            standing = [f for f in standing if f.id.removeprefix("settings.") in (*only, *_WAY_TO_THE_CLUSTER)]
        if standing:
            raise ConvoyError("\n".join(f"{finding.message} {finding.fix}" for finding in standing))

    @property
    def secrets(self) -> list[str]:
        own = [self.values[name] for name, setting in SETTINGS.items() if setting.secret]
        return list(filter(None, (*own, *(server["password"] for server in self.servers.values()))))

    @property
    def public_names(self) -> list[str]:
        """What a message must be able to name even if it is in a vaulted file: places, versions and fixed choices."""
        rows = (row for row in SETTINGS.values() if row.is_target or row.choices or row.type in ("path", "version"))
        return [*texts_in([self.values[row.name] for row in rows]), *self.preflight_waive, *self.preflight_skip]

    @property
    def connection(self) -> Object:
        """Raises if that would be a guess. No waiver lifts this."""
        unread = [f"settings.{name}" for name in self.unread.intersection(_WAY_TO_THE_CLUSTER)]
        if standing := [finding for finding in self.findings if finding.id in unread]:
            raise ConvoyError("\n".join(f"{finding.message} {finding.fix}" for finding in standing))
        return {"kubeconfig": self.kubeconfig, "context": self.kube_context or None}

    def command_for(self, playbook: str) -> str:
        """How to run a shipped playbook for this site alone."""
        if self.is_of_a_fleet:
            return f"ansible-playbook convoy.k8s.{playbook} --limit {self.site}, with your inventory"
        return f"ansible-playbook convoy.k8s.{playbook} -e NAMESPACE={self.NAMESPACE}, with your CONFIG or KUBECONFIG"

    @property
    def deploy_dir(self) -> Path:
        return Path(self.DEPLOY_DIR)

    @property
    def servers(self) -> dict[str, Object]:
        return self.V4_CFG_POSTGRES_SERVERS

    @property
    def internal_postgres(self) -> bool:
        return bool(self.servers.get("default", {}).get("internal"))

    @property
    def external_servers(self) -> dict[str, Object]:
        return {role: server for role, server in self.servers.items() if server["internal"] is False}

    @property
    def proxied_servers(self) -> dict[str, Object]:
        if self.PROVIDER != "gcp":
            return {}
        return {role: server for role, server in self.external_servers.items() if server["service_account"]}

    @property
    def tls(self) -> bool:
        return self.V4_CFG_TLS_MODE != "disabled"

    @property
    def mirrored(self) -> bool:
        return self.V4_CFG_CR_HOST != "cr.sas.com"

    def load_balancer_annotations(self, private: bool) -> Object:
        annotations = {}
        if self.PROVIDER == "aws":
            annotations["service.beta.kubernetes.io/aws-load-balancer-type"] = "nlb"
        if private:
            annotations.update(INTERNAL.get(self.PROVIDER, {}))
        return annotations

    @property
    def spreads_viya(self) -> bool:
        """Whether Viya's services are spread over zones. viya4-deployment does that on the three clouds alone."""
        return bool(self.V4_CFG_MULTI_ZONE_ENABLED and self.PROVIDER != "custom")

    @property
    def operator_namespace(self) -> str:
        is_own = self.V4_DEPLOYMENT_OPERATOR_SCOPE == "namespace"
        return self.NAMESPACE if is_own else self.V4_DEPLOYMENT_OPERATOR_NAMESPACE

    @property
    def shared_folders(self) -> dict[str, str]:
        """The paths on the NFS server that Viya's Pods mount."""
        return {"data": self.V4_CFG_RWX_FILESTORE_DATA_PATH, "homes": self.V4_CFG_RWX_FILESTORE_HOMES_PATH}

    @property
    def uses_jump_server(self) -> bool:
        key = self.JUMP_SVR_PRIVATE_KEY or self.state.ssh_key
        return bool(self.JUMP_SVR_HOST and self.JUMP_SVR_USER and key and self.V4_CFG_MANAGE_STORAGE)


@dataclass(frozen=True, repr=False)
class Site(Settings):
    """The settings once the live site has had its say. See _live/site.py."""

    kept: tuple[Finding, ...] = ()  # each live value that has replaced a default, and what could not be read
