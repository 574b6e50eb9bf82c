"""Works out what security groups and network ACLs let through.

A security group only allows, so any one matching rule is enough. A network ACL also denies, and its rules apply in the
order of their numbers.
"""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Iterator

from .._base.objects import Object
from .network import Network

ALL_PORTS = (0, 65535)


def covers(ranges: Iterable[str], cidr: str) -> bool:
    """The ranges together must contain all of it; an overlap is not enough."""
    joined = ipaddress.collapse_addresses(ipaddress.IPv4Network(one, strict=False) for one in ranges)
    return any(ipaddress.IPv4Network(cidr).subnet_of(part) for part in joined)


def is_ipv4(cidr: str) -> bool:
    return "." in cidr


def overlap(one: str, other: str) -> bool:
    return ipaddress.IPv4Network(one).overlaps(ipaddress.IPv4Network(other))


def matching(rules: Iterable[Object], ports: tuple[int, int], protocol: str = "tcp") -> list[Object]:
    """The security group rules that cover all of the ports."""
    names = (protocol, {"tcp": "6", "udp": "17"}.get(protocol))
    first, last = ports

    def is_match(rule: Object) -> bool:
        if rule["IpProtocol"] == "-1":  # all traffic
            return True
        return bool(rule["IpProtocol"] in names and rule["FromPort"] <= first and last <= rule["ToPort"])

    return [rule for rule in rules if is_match(rule)]


def _named_in(rules: Iterable[Object], list_key: str, key: str) -> Iterator[str]:
    for rule in rules:
        for entry in rule.get(list_key, ()):
            yield entry[key]


def groups_in(rules: Iterable[Object]) -> set[str]:
    return set(_named_in(rules, "UserIdGroupPairs", "GroupId"))


def ranges_in(rules: Iterable[Object]) -> list[str]:
    return list(_named_in(rules, "IpRanges", "CidrIp"))


def prefix_lists_in(rules: Iterable[Object]) -> Iterator[str]:
    return _named_in(rules, "PrefixListIds", "PrefixListId")


def allows(network: Network, rules: list[Object], cidrs: Iterable[str], groups: Iterable[str]) -> bool:
    """Whether the rules name one of the groups, or all of the ranges."""
    if not groups_in(rules).isdisjoint(groups):
        return True
    wanted = list(cidrs)
    ranges = ranges_in(rules)
    if not all(covers(ranges, cidr) for cidr in wanted):  # only now does it matter if a prefix list cannot be read
        for name in prefix_lists_in(rules):
            ranges += [entry["Cidr"] for entry in network[name] if is_ipv4(entry["Cidr"])]
    return bool(wanted) and all(covers(ranges, cidr) for cidr in wanted)


def acl_passes(acl: Object, outbound: bool, cidr: str, ports: tuple[int, int]) -> bool:
    """The lowest rule number wins, for each port and address."""
    rows = [row for row in acl.get("Entries", ()) if row["Egress"] == outbound and _is_for_ipv4_tcp(row)]
    rows.sort(key=lambda row: row["RuleNumber"])
    # The verdict can change only where a row's ports start or end, so those ports stand for all.
    first, last = ports
    samples = {first}
    for low, high in map(_ports_of, rows):
        samples.update(edge for edge in (low, high + 1) if first <= edge <= last)
    return all(_passes_port(rows, cidr, port) for port in samples)


def _is_for_ipv4_tcp(row: Object) -> bool:
    return "Ipv6CidrBlock" not in row and row["Protocol"] in ("-1", "6")


def _ports_of(row: Object) -> tuple[int, int]:
    span = row.get("PortRange", {})
    return span.get("From", 0), span.get("To", 65535)


def _passes_port(rows: list[Object], cidr: str, port: int) -> bool:
    allowed: list[str] = []
    for row in rows:
        low, high = _ports_of(row)
        if low <= port <= high and not covers(allowed, cidr) and overlap(row["CidrBlock"], cidr):
            if row["RuleAction"] == "allow":
                allowed.append(row["CidrBlock"])
            elif not covers(allowed, row["CidrBlock"]):
                return False
    return covers(allowed, cidr)
