"""Mistakes in the user's files that kustomize passes over, and that would so be deployed in a green run."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterator, Mapping

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, as_failure, failure, waivable, warning
from ...module_utils._base.label_selectors import Selector
from ...module_utils._base.objects import Object, dig, entries
from ...module_utils._base.words import did_you_mean, some
from ...module_utils._base.yaml_reader import read_documents
from .._settings.model import Settings
from . import site_config
from .installed import stem_of
from .mentions import KUSTOMIZATIONS, Mentions, is_yaml
from .planning import ViyaPlan
from .side_files import SITE_DEFAULT, site_default

PLACEHOLDERS, TARGETS, SITE_DEFAULT_CHECK = "inputs.placeholders", "inputs.targets", "inputs.sitedefault"
# Such as {{ NFS-SERVER }}, and not a template of Go or Jinja.
PLACEHOLDER = re.compile(r"(?<!\$)\{\{ *([A-Z][A-Z0-9]*([-_ ][A-Za-z0-9]+)*|[a-z]+(-[a-z]+)+) *\}\}")
_COMMENT = re.compile(r"(^|\s)#.*")
# After such a patch, the build no longer has the object as the target has found it.
_CHANGES_IDENTITY = re.compile(r"\$patch\"?: *\"?delete|/metadata/(name|namespace)\b")


def placeholders(settings: Settings) -> Iterator[Finding]:
    root = settings.deploy_dir
    own = {path: files.read_bytes(str(root / path), "the file") for path in site_config.own_files(root)}
    own = {path: files.decode(data, path).encode() if is_yaml(path) else data for path, data in own.items()}
    mentions = Mentions(own)
    used = {path: data for path, data in own.items() if is_yaml(path) or mentions.names(path)}
    for path, data in {**used, _site_default_name(settings): site_default(settings)}.items():
        lines = enumerate(data.decode(errors="replace").splitlines(), 1)
        found = [
            f"{match[0]} in line {number}"
            for number, line in lines
            for match in PLACEHOLDER.finditer(_COMMENT.sub("", line))
        ]
        if found:
            problem = f"{path} still has a placeholder of SAS's example: {some(found)}."
            yield waivable(failure(problem, "Put your own value in its place."), PLACEHOLDERS)


def read_site_default(settings: Settings) -> Object:
    name = _site_default_name(settings)
    text = files.decode(site_default(settings), name)
    documents = read_documents(text, name, lambda text, tag, unquoted: text)  # a password may look like a number
    content = documents[0].value if documents else {}
    indent = "Begin it with one `config:`, and indent the rest below that."
    if len(documents) > 1 or not isinstance(content, dict):
        raise ConvoyError(f"{name} is not one YAML mapping.", indent)
    if len(re.findall(r"(?m)^config *:", text)) > 1:
        raise ConvoyError(f"{name} has `config:` twice, and only one would count.", indent)
    if stray := [key for key in map(str, content) if key == "application" or key.startswith("sas.")]:
        raise ConvoyError(f"{name} has {some(stray)} outside of `config:`, where it has no effect.", indent)
    return content


def unreadable_site_default(settings: Settings) -> Iterator[Finding]:
    """Consul reads it only as it first starts, and Viya then never comes up."""
    try:
        read_site_default(settings)
    except ConvoyError as error:
        yield as_failure(error)._replace(id=SITE_DEFAULT_CHECK)


def _site_default_name(settings: Settings) -> str:
    is_copied = settings.V4_CFG_SITEDEFAULT and not (settings.deploy_dir / SITE_DEFAULT).exists()
    return settings.V4_CFG_SITEDEFAULT if is_copied else SITE_DEFAULT


def idle_transformers(plan: ViyaPlan) -> Iterator[Finding]:
    """A file that does nothing at all fails. Of SAS's examples, a part is often for a product that the order lacks."""
    for path in filter(is_yaml, plan.composed.users):
        patches = list(_patches(plan.composed.users, path))
        idle = [
            target
            for target, patch in patches
            if not (_CHANGES_IDENTITY.search(patch) or any(_selects(target, obj, patch) for obj in plan.built))
        ]
        if not idle:
            continue
        near = did_you_mean(str(idle[0].get("name", "")), {stem_of(obj["metadata"]["name"]) for obj in plan.built})
        problem = f"In {path}, no object of the build matches the target {some(map(_described, idle))}.{near}"
        if len(idle) < len(patches):
            yield warning(problem, "Correct or remove that patch.")._replace(id=TARGETS)
        else:
            yield waivable(failure(problem, "Correct the target, or remove the file if it is not needed."), TARGETS)


def _patches(own: Mapping[str, bytes], path: str) -> Iterator[tuple[Object, str]]:
    """Each target, with the text of its patch."""
    with contextlib.suppress(ConvoyError):  # a generator's input need not be YAML
        for document, _line in read_documents(own[path].decode(), path):
            is_kustomization = posixpath.basename(path) in KUSTOMIZATIONS
            if is_kustomization or dig(document, "apiVersion") == "builtin":
                holders = [document, *entries(document, "patches"), *entries(document, "patchesJson6902")]
                for holder in (one for one in holders if isinstance(dig(one, "target"), dict)):
                    named = posixpath.basename(str(holder.get("path")))
                    beside = (
                        text.decode(errors="replace") for other, text in own.items() if other.endswith(f"/{named}")
                    )
                    yield holder["target"], str(holder.get("patch") or holder.get("jsonOp") or "".join(beside))


def _selects(target: Object, obj: Object, patch: str) -> bool:
    """As kustomize does: by anchored patterns, and by a name from before the hash."""
    meta = obj["metadata"]
    group, _slash, version = obj["apiVersion"].rpartition("/")
    values = {
        "group": [group],
        "version": [version],
        "kind": [obj["kind"]],
        "namespace": [meta.get("namespace") or "default", "default"],
        "name": [meta["name"], stem_of(meta["name"])],
    }
    try:
        for key, names in values.items():
            if target.get(key) and not any(re.fullmatch(str(target[key]), name) for name in names):
                return False
        for key, field in (("labelSelector", "labels"), ("annotationSelector", "annotations")):
            keys = re.findall(r"(?:^|,)[ !]*([\w./-]+)", re.sub(r"\(.*?\)", "", str(target.get(key) or "")))
            is_judged = keys and not any(name in patch.replace("~1", "/") for name in keys)  # the patch may change it
            if is_judged and not Selector([str(target[key])]).matches({"metadata": {"labels": meta.get(field) or {}}}):
                return False
    except (re.error, ConvoyError):  # kustomize has understood it, and we do not
        pass
    return True


def _described(target: Object) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in target.items()) + "}"
