"""A VPC as it was read once, for the checks to judge without any further call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .._base.findings import Finding, passed
from .._base.objects import Object, dig
from . import partitions, planned
from .plan import TerraformPlan
from .replies import NotKnown


@dataclass
class Network:
    plan: TerraformPlan
    answers: dict[str, Any] = field(default_factory=dict)  # a call's result, or its NotKnown

    def __getitem__(self, key: str) -> Any:
        answer = self.answers.get(key, self.why_not("cluster") or NotKnown("The VPC could not be read.", ""))
        if isinstance(answer, NotKnown):
            raise answer
        return answer

    def known(self, key: str) -> Any:
        """None if it is not known."""
        return None if isinstance(self.answers.get(key), NotKnown) else self.answers.get(key)

    def why_not(self, key: str) -> NotKnown | None:
        """The reason, if the call was made and gave no answer."""
        answer = self.answers.get(key)
        return answer if isinstance(answer, NotKnown) else None

    def by_id(self, key: str, id_key: str, wanted: str) -> Object | None:
        return next((entry for entry in self[key] if entry[id_key] == wanted), None)

    @property
    def is_built(self) -> bool:
        """Whether Terraform has run, so that nothing more is to come."""
        names = (tags(endpoint).get("Name", "") for endpoint in self.known("endpoints") or ())
        own = any(name.startswith(f"{self.plan.prefix}-private-endpoint") for name in names)
        return not self.awaits_apply or own

    @property
    def awaits_apply(self) -> bool:
        """Whether Terraform has yet to run, or to finish."""
        if self.why_not("cluster") and self.plan.cluster_runs:
            return False
        return self.plan.terraform and not self.known("cluster")

    def is_named_by_terraform(self, subnet: Object) -> bool:
        """Terraform names a subnet by the prefix, its role and its zone."""
        starts = tuple(f"{self.plan.prefix}-{role}-" for role in ("private", "control-plane", "public", "db"))
        return tags(subnet).get("Name", "").startswith(starts)

    def subnets(self, role: str) -> list[Object]:
        """Those that exist, or those that Terraform will create, which are marked as Planned."""
        plan = self.plan
        if plan.subnets.get(role):
            return [subnet for subnet in self["subnets"] if subnet["SubnetId"] in plan.subnets[role]]
        if self.is_built:
            return [subnet for subnet in self["subnets"] if subnet.get("CidrBlock") in plan.new_cidrs.get(role, ())]
        return planned.subnets(plan, role, self.known("zones") or [])

    @property
    def control_plane_subnets(self) -> list[Object]:
        """Given an empty list, Terraform's EKS module falls back on the node subnets."""
        falls_back = self.awaits_apply and self.plan.cidrs.get("control_plane") == []
        found = self.subnets("control_plane")
        if not found and falls_back:
            return self.subnets("private")
        return found

    @property
    def node_subnets(self) -> list[Object]:
        if found := self.subnets("private"):
            return found
        if reason := self.why_not("nodegroups"):
            raise reason
        fix = "Correct subnet_ids.private or subnets.private." if self.plan.terraform else "Name the node subnets."
        raise NotKnown("No node subnet was found.", fix)

    def route_table(self, subnet_id: str) -> Object:
        """A subnet that is associated with none uses the main table, and no association says so."""
        for key, wanted in (("SubnetId", subnet_id), ("Main", True)):
            for table in self["route_tables"]:
                if any(
                    link.get(key) == wanted and dig(link, "AssociationState", "State") in (None, "associated")
                    for link in table.get("Associations", ())
                ):
                    return table  # type: ignore[no-any-return]
        raise NotKnown(
            f"The route table of {subnet_id} is not visible.", "In a shared VPC, run this in the owner's account."
        )

    @property
    def endpoints(self) -> list[Object]:
        return [*self["endpoints"], *self.planned_endpoints]

    @property
    def planned_endpoints(self) -> list[Object]:
        if self.is_built or not self.plan.creates_endpoints:
            return []
        return planned.endpoints(self.plan, self.node_subnets)

    def service_of(self, endpoint: Object) -> str:
        """Empty for others' services, and for VPC Lattice's endpoints, which have no ServiceName."""
        return partitions.service_in(endpoint.get("ServiceName", ""), self.plan.region)

    def aws(self, command: str) -> str:
        return f"aws {command} --region {self.plan.region}"


def tags(resource: Object) -> dict[str, str]:
    return {tag.get("Key", ""): tag.get("Value", "") for tag in resource.get("Tags") or ()}


def is_interface(endpoint: Object) -> bool:
    """If the reply leaves the type out, the subnets tell: a Gateway has none."""
    if kind := endpoint.get("VpcEndpointType"):
        return bool(kind == "Interface")
    return bool(endpoint.get("SubnetIds"))


def zones_of(subnets: Iterable[Object]) -> set[str]:
    return {subnet["AvailabilityZone"] for subnet in subnets}


def or_else(problems: Iterable[Finding], message: str) -> Iterator[Finding]:
    """Like or_passed, but one by one, so that what was found is kept when the rest turns out not to be known."""
    is_sound = True
    for problem in problems:
        is_sound = False
        yield problem
    if is_sound:
        yield passed(message)
