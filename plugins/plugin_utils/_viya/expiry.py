"""When the certificates and the licence of a running Viya end. It reads Secrets, and tells only dates."""

from __future__ import annotations

import base64
import datetime
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...module_utils._base.errors import ConvoyError, missing_library
from ...module_utils._base.findings import Finding, failure, passed, unknown, warning
from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import count
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.errors import ApiError
from ...module_utils._kube.kinds import SECRETS
from .generations import Generations
from .installed import sas_deployments
from .order import NOTICE_DAYS, licence_expiry

CHECK = "expiry"


def _end_of_certificate(data: bytes) -> datetime.date | None:
    """Of a chain, the first to end."""
    try:
        from cryptography import x509
    except ImportError:
        raise missing_library("cryptography", "to check certificates") from None
    return min(one.not_valid_after_utc.date() for one in x509.load_pem_x509_certificates(data))


def _end_of_licence(data: bytes) -> datetime.date | None:
    return licence_expiry(data.decode().strip(), "It")


class _Dated(NamedTuple):
    name: str
    what: str
    key: str
    end_of: Callable[[bytes], datetime.date | None]
    fix: str


# By a Secret's name, without kustomize's hash.
_DATED = {
    "sas-ingress-certificate": _Dated(
        "ingress_certificate",
        "The ingress certificate",
        "tls.crt",
        _end_of_certificate,
        "For your own, renew V4_CFG_TLS_CERT and deploy. A generated one is made by the Job "
        "sas-create-openssl-ingress-certificate, or by cert-manager; see 'Encryption: Data in Motion' in SAS's manual.",
    ),
    "sas-viya-ca-certificate-secret": _Dated(
        "ca_certificate",
        "Viya's own CA certificate",
        "tls.crt",
        _end_of_certificate,
        "Replace it as 'Encryption: Data in Motion' in SAS's manual says; all that trusts it must then restart.",
    ),
    "sas-license": _Dated(
        "licence",
        "The licence",
        "SAS_LICENSE",
        _end_of_licence,
        "Renew the order at my.sas.com, and deploy with the order's login or with the new V4_CFG_LICENSE.",
    ),
}


class Ending(NamedTuple):
    name: str  # in a status
    day: datetime.date | None
    finding: Finding


def findings(cluster: Cluster, namespace: str, today: datetime.date) -> list[Finding]:
    try:
        return [ending.finding for ending in endings(cluster, namespace, today)]
    except ApiError as error:
        return [unknown(f"When the certificates and the licence end could not be checked: {error}.")._replace(id=CHECK)]


def endings(cluster: Cluster, namespace: str, today: datetime.date, notice_days: int = NOTICE_DAYS) -> Iterator[Ending]:
    generations = Generations(cluster, namespace)
    for stem, row in _DATED.items():
        for secret in _narrowed(cluster, generations.read(SECRETS, stem), row.key):
            day, finding = _judge(secret, row, today, notice_days)
            yield Ending(row.name, day, finding._replace(id=CHECK))


def _narrowed(cluster: Cluster, secrets: list[Object], key: str) -> list[Object]:
    """Of several licences that no workload tells apart, the one that the SASDeployment was given."""
    namespace = secrets[0]["metadata"]["namespace"] if secrets else ""
    for obj in sas_deployments(cluster, namespace) if len(secrets) > 1 else ():
        if named := dig(obj, "spec", "license", "secretKeyRef"):
            given = dig(cluster.client.find(SECRETS.path(namespace, named["name"])), "data", named["key"])
            return [secret for secret in secrets if dig(secret, "data", key) == given] or secrets
    return secrets


def _judge(secret: Object, row: _Dated, today: datetime.date, notice_days: int) -> tuple[datetime.date | None, Finding]:
    subject = f"{row.what} (Secret {secret['metadata']['name']})"
    try:
        end = row.end_of(base64.b64decode(dig(secret, "data", row.key) or ""))
    except ValueError:
        return None, unknown(f"{subject} cannot be read from its key {row.key}, so its end is not known.")
    except ConvoyError as error:
        return None, unknown(f"{subject} could not be checked. {error.problem}", error.next_step)
    if end is None:
        return None, unknown(f"{subject} has no date that we can read.", "Look it up at my.sas.com.")
    if end < today:
        return end, failure(f"{subject} expired on {end}.", row.fix)
    if (days := (end - today).days) <= notice_days:
        return end, warning(f"{subject} expires on {end}, in {count(days, 'day')}.", row.fix)
    return end, passed(f"{row.what} lasts until {end}.")
