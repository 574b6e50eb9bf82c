"""A VPC as it was read once, for the checks to judge without any further call."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from .._base.objects import Object, dig
from .plan import Plan

# Terraform creates these as Interface endpoints in the node subnets, with private DNS for all but s3.
TERRAFORM_ENDPOINTS = ("ec2", "ecr.api", "ecr.dkr", "s3", "logs", "sts", "elasticloadbalancing", "autoscaling")


class NotKnown(Exception):
    """A call gave no answer. The arguments are why, and the fix."""


@dataclass
class Network:
    plan: Plan
    answers: dict[str, Any] = field(default_factory=dict)  # a call's result, or its NotKnown

    def __getitem__(self, key: str) -> Any:
        answer = self.answers.get(key, NotKnown("The VPC could not be read.", ""))
        if isinstance(answer, NotKnown):
            raise answer
        return answer

    def known(self, key: str) -> Any:
        """None if it is not known."""
        return None if isinstance(self.answers.get(key), NotKnown) else self.answers.get(key)

    def by_id(self, key: str, id_key: str, wanted: str) -> Object | None:
        return next((entry for entry in self[key] if entry[id_key] == wanted), None)

    @property
    def is_built(self) -> bool:
        """Whether Terraform has run, so that nothing more is to come."""
        names = (tags(endpoint).get("Name", "") for endpoint in self.known("endpoints") or ())
        own = any(name.startswith(f"{self.plan.prefix}-private-endpoint") for name in names)
        return not self.plan.terraform or bool(self.known("cluster")) or own

    def subnets(self, role: str) -> list[Object]:
        """Those that exist, and those that Terraform will create, which are marked as Planned."""
        plan = self.plan
        if plan.subnets.get(role):
            return [subnet for subnet in self["subnets"] if subnet["SubnetId"] in plan.subnets[role]]
        cidrs, zones = plan.new_cidrs.get(role, []), plan.new_zones.get(role, [])
        if self.is_built:
            return [subnet for subnet in self["subnets"] if subnet["CidrBlock"] in cidrs]
        return [
            {
                "SubnetId": f"the new subnet {cidr}",
                "CidrBlock": cidr,
                "AvailabilityZone": (zones[n:] or [f"zone {n}"])[0],
                "Planned": True,
            }
            for n, cidr in enumerate(cidrs)
        ]

    @property
    def node_subnets(self) -> list[Object]:
        if found := self.subnets("private"):
            return found
        if isinstance(reason := self.answers.get("nodegroups"), NotKnown):
            raise reason
        raise NotKnown("No node subnet was found.", "Name the node subnets.")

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
        group = self.plan.groups.get("endpoints")
        return [
            {
                "VpcEndpointId": f"Terraform's new {service} endpoint",
                "ServiceName": f"com.amazonaws.{self.plan.region}.{service}",
                "VpcEndpointType": "Interface",
                "State": "available",
                "PrivateDnsEnabled": service != "s3",
                "SubnetIds": [subnet["SubnetId"] for subnet in self.node_subnets],
                "Groups": [{"GroupId": group}] if group else [],
                "Planned": True,
            }
            for service in TERRAFORM_ENDPOINTS
        ]

    def service_of(self, endpoint: Object) -> str:
        """All that follows the region: s3-outposts is not s3. In China the prefix varies by service."""
        match = re.fullmatch(rf"(?:cn\.)?com\.amazonaws\.{re.escape(self.plan.region)}\.(.+)", endpoint["ServiceName"])
        return match[1] if match else ""

    def aws(self, command: str) -> str:
        return f"aws {command} --region {self.plan.region}"


def tags(resource: Object) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in resource.get("Tags") or ()}
