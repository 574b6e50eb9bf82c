"""The labels, annotations and records that we leave in clusters. Their names and formats are a promise to users."""

from __future__ import annotations

import hashlib
import re

_PREFIX = "convoy.k8s/"
SET_LABEL = f"{_PREFIX}set"
CHART_LABEL = f"{_PREFIX}chart"  # on Helm's record of a revision: the digest of its chart and values
JOBS_ANNOTATION = f"{_PREFIX}jobs"  # on that record, as JSON: {"NAMESPACE/NAME": "failed" or "unseen"}
LEFT_ANNOTATION = f"{_PREFIX}left"  # on that record, as JSON: [[apiVersion, kind, namespace, name, uid], ...]
CRDS_ANNOTATION = f"{_PREFIX}crds"  # on that record, as JSON: {"chart": digest, "generations": {CRD: number}}
READY_LABEL = f"{_PREFIX}ready"  # on that record: the last revision that was seen ready, or 0
MADE_LABEL = f"{_PREFIX}made"  # on that record: the last revision that we made
STACK_LABEL = f"{_PREFIX}stack"  # on that record: the id of the stack that the release is a part of
REMOVING_LABEL = f"{_PREFIX}removing"  # on that record, which stays until the release's objects are gone
ALIVE_ANNOTATION = f"{_PREFIX}alive"  # on that record, while our helm is at work on it
KEEP_MANAGER = "convoy-keep"  # of the annotation that makes one run of helm leave an object
INSTALLER_LABEL = f"{_PREFIX}installed-by"  # the role
CONFIG_ANNOTATION = f"{_PREFIX}config"  # on a workload, as JSON: {"KIND/NAME/KEY": digest of what its Pods have read}
RESTART_ANNOTATION = f"{_PREFIX}restarted-for"  # on its Pod template, once one of those has changed
PROBE_LABEL = f"{_PREFIX}probe"
SET_RECORD_PREFIX = "convoy-set-"
STACK_RECORD_PREFIX = "convoy-stack-"
VIYA_RECORD = "convoy-viya"
VIYA_SITE_RECORD = "convoy-viya-site"


def is_ours(key: str) -> bool:
    return key.startswith(_PREFIX)


def set_id(namespace: str, name: str) -> str:
    """Sets of one name in two namespaces are two sets, and may both reach into a third."""
    return f"{name[:52]}-{hashlib.sha256(f'{namespace}/{name}'.encode()).hexdigest()[:10]}"


def entries_annotation(manager: str) -> str:
    """Holds, as JSON, the entries that the manager declared in each shared list: {path: [identity, ...]}."""
    if not re.fullmatch(r"[A-Za-z0-9._-]{0,54}[A-Za-z0-9]", manager):
        manager = hashlib.sha256(manager.encode()).hexdigest()[:16]
    return f"{_PREFIX}entries.{manager}"
