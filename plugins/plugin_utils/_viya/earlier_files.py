"""Keeps the generated files that a running Viya was built from, wherever they mean the same as ours.

kustomize names a ConfigMap or Secret after its content, so one more blank in a file restarts all that reads it.
"""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig, entries
from ...module_utils._base.yaml_reader import read_documents
from .._settings.model import Settings

_VDM = "site-config/vdm"
_KUSTOMIZATION = "kustomization.yaml"
_LISTED = re.compile(rf"{_VDM}/(resources|transformers|generators)/.*")
CERTFRAME = f"{_VDM}/generators/customer-provided-merge-sas-certframe-configmap.yaml"
CERTFRAME_CONFIG = "sas-certframe-user-config"
CERTFRAME_KEYS = tuple(
    f"SAS_CERTIFICATE_{key}" for key in ("GENERATOR", "DURATION", "ADDITIONAL_SAN_DNS", "ADDITIONAL_SAN_IP")
)
OPERATOR_ACCESS = "operator/site-config/cr_access.json"  # whichever folder the operator's scope puts it in


def _documents(data: bytes) -> list[Object]:
    return [document.value for document in read_documents(data.decode(), "a file") if isinstance(document.value, dict)]


def _lines(data: bytes) -> list[str]:
    return files.decode(data, "a file").strip().splitlines()


def _literals(data: bytes) -> Object:
    literals = {}
    for document in _documents(data):
        for literal in document["literals"]:
            key, _sign, value = literal.partition("=")
            literals[key] = value.strip("\"'").split()
    return literals


def _sources(data: bytes) -> set[str]:
    """viya4-deployment numbers the CAs in the order in which the file system lists them."""
    sources = set()
    for document in _documents(data):
        for entry in document["files"]:
            _key, _sign, source = entry.partition("=")
            sources.add(source)
    return sources


def _node_pool_labels(data: bytes) -> set[str]:
    """All that the variables say in a zone patch."""
    patches = "\n".join(str(document.get("patch")) for document in _documents(data))
    return set(re.findall(r"\bkey: *[\"']?([^\s\"']+)", patches))


def _proxy(data: bytes) -> list[Any]:
    by_kind = {document["kind"]: document for document in _documents(data)}
    container = entries(by_kind["Deployment"], "spec", "template", "spec", "containers")[0]
    arguments = " ".join(container["args"])
    for variable in entries(container, "env"):
        arguments = arguments.replace(f"$({variable['name']})", str(variable.get("value")))
    ports = [port["port"] for port in entries(by_kind["Service"], "spec", "ports")]
    return [container["image"], arguments, dig(by_kind["ServiceAccount"], "metadata", "annotations"), ports]


class _Rule(NamedTuple):
    paths: str
    meaning: Callable[[bytes], object]
    until_an_update: bool = False  # it is not quite the same, and an update restarts everything anyway


_RULES = (
    _Rule(r"(.*/)?site-config/cr_access\.json", json.loads),
    _Rule(re.escape(CERTFRAME), _literals),
    _Rule(rf"{_VDM}/generators/customer-provided-ca-certificates\.yaml", _sources),
    _Rule(rf"{_VDM}/security/.*|site-config/cas-server/sssd\.conf", _lines),
    # No variable has a say in these. The server has no volume, so a restart would lose the users that were added.
    _Rule(rf"{_VDM}/\w+/openldap[\w-]*\.yaml", lambda data: None),
    _Rule(rf"{_VDM}/transformers/[\w-]+-zone-distribution\.yaml", _node_pool_labels, until_an_update=True),
    _Rule(rf"{_VDM}/resources/cloud-sql-proxy-.*\.yaml", _proxy, until_an_update=True),
)


def _rule_for(path: str) -> _Rule | None:
    return next((rule for rule in _RULES if re.fullmatch(rule.paths, path)), None)


def kept(ours: Mapping[str, bytes], earlier: Mapping[str, bytes], is_update: bool = False) -> dict[str, bytes]:
    """Of our files, those that stay as they were."""
    found = {}
    for path in ours.keys() & earlier.keys():
        rule = _rule_for(path)
        if rule and not (is_update and rule.until_an_update):
            with contextlib.suppress(ConvoyError, ValueError, LookupError, TypeError, AttributeError):  # edited by hand
                if rule.meaning(earlier[path]) == rule.meaning(ours[path]):
                    found[path] = earlier[path]
    return found


def in_folder(settings: Settings) -> dict[str, bytes]:
    root = settings.deploy_dir
    patterns = (_KUSTOMIZATION, f"{_VDM}/**/*", "site-config/*.json", "site-config/cas-server/*")
    named = {}
    for pattern in patterns:
        named.update({path.relative_to(root).as_posix(): path for path in root.glob(pattern) if path.is_file()})
    for path in root.glob("operator-deploy-*/site-config/cr_access.json"):
        named[OPERATOR_ACCESS] = path
    wanted = {name: path for name, path in named.items() if _rule_for(name) or name == _KUSTOMIZATION}
    return in_use({name: files.read_bytes(str(path), "the file") for name, path in wanted.items()})


def in_use(earlier: Mapping[str, bytes]) -> dict[str, bytes]:
    """viya4-deployment writes out all of its templates, and lists in the kustomization only those that apply."""
    listed = earlier.get(_KUSTOMIZATION, b"")
    return {path: data for path, data in earlier.items() if not _LISTED.fullmatch(path) or path.encode() in listed}
