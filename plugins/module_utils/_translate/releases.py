"""Reads the releases of a task, and checks what the argument spec cannot, before anything is done."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Mapping
from typing import Any

from .._base import files, programs
from .._base.errors import ConvoyError, refuse_empty
from .._base.invocation import HIDE_VALUES
from .._base.objects import Object, merge
from .._base.words import clip, type_name
from .._base.yaml_reader import read_documents
from .._engine import Source, as_plain, gather
from .._helm.releases import Release
from .._kube.secrets import texts_in
from .options import RESTARTS

_HELMS_LABELS = ("name", "owner", "status", "version", "createdAt", "modifiedAt")
_INHERITED = ("namespace", "drift", "upgrade_crds", "on_conflict", "reveal_values", "restart_on_change", "state")
# Of kubernetes.core and helmfile.
_KEYS_OF_OTHER_TOOLS = {
    "chart_ref": "chart",
    "chart_version": "version",
    "chart_repo_url": "repo",
    "release_name": "name",
    "release_namespace": "namespace",
    "release_values": "values",
    "release_state": "state",
    "resource_definition": "definition",
    "depends_on": "needs",
    "installed": "state",
    "secrets": "values_files",
    "set": "values",
    "set_values": "values",
    "timeout": "wait_timeout",
}
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"


def releases_of(params: Mapping[str, Any], env: Mapping[str, str]) -> list[Release]:
    return [release_of_row(row, params, env) for row in params["releases"]]


def release_of_row(row: Object, params: Mapping[str, Any], env: Mapping[str, str]) -> Release:
    """A release inherits from the task what it does not say itself."""
    name, defaults = row["name"], {key: params.get(key) for key in _INHERITED}
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,51}[a-z0-9])?", name):
        raise ConvoyError(f"'{name}' is not a release's name.", "Use up to 53 lower-case letters, digits and hyphens.")
    for key, meaning in (("namespace", "the task's"), ("version", "the newest")):
        refuse_empty(f"{key} of the release {name}", row.get(key), meaning)
    row = {**defaults, **{key: value for key, value in row.items() if value is not None}}
    row["state"] = "absent" if defaults["state"] == "absent" else row["state"]  # a teardown leaves none
    absent, chart = row["state"] == "absent", _chart(row, env)
    values, vaulted = _values(row, env)
    release = Release(
        name=name,
        namespace=str(row["namespace"] or ""),
        chart=chart,
        repo=str(row.get("repo") or ""),
        version=str(row.get("version") or ""),
        values=values,
        vaulted=vaulted,
        needs=row.get("needs", ()),
        create_namespace=row.get("create_namespace", False),
        absent=absent,
        labels=_labels(row),
        plain_http=row.get("plain_http", False),
        login=_login(row),
        dependency_update=row.get("dependency_update", False),
        take_ownership=row.get("take_ownership", False),
        create_only=row.get("create_only", ()),
        preserve=params.get("preserve") or (),
        test=row.get("test", False),
        skip_crds=row.get("skip_crds", False),
        upgrade_crds=row["upgrade_crds"] is not False,
        disable_hook=row.get("disable_hook", False),
        wait_before_hooks=row.get("wait_before_hooks"),
        post_renderer="" if absent else _post_renderer(row, env),
        history_max=_history_max(row),
        drift=row["drift"],
        on_conflict=row["on_conflict"],
        restarts=RESTARTS[row["restart_on_change"]],
        reveal_values=row["reveal_values"] and not env.get(HIDE_VALUES),
    )
    if release.login and release.is_local:
        raise ConvoyError(
            f"The release {name} has a login, and its chart is on this host.",
            "Remove it. For a dependency, store the login with helm repo add or helm registry login.",
        )
    return release


def _chart(row: Object, env: Mapping[str, str]) -> str:
    name, absent, chart = row["name"], row.get("state") == "absent", files.expand_home(str(row.get("chart") or ""), env)
    if not absent and (not chart or chart.startswith("-")):
        raise ConvoyError(
            f"The release {name} has no chart.", "Give a name with repo, an oci:// URL, a folder or an archive."
        )
    if not (absent or row.get("repo")) and chart.startswith((".", "/")) and not os.path.exists(chart):
        raise ConvoyError(
            f"The chart {chart} of the release {name} does not exist on {os.uname().nodename}.", "Check the path."
        )
    if isinstance(row.get("version"), float):
        raise ConvoyError(
            f"The version of the release {name} arrived as a number, which may have lost digits.", "Quote it."
        )
    if re.search(r"://[^/]*@", f"{row.get('repo')} {chart}"):
        raise ConvoyError(
            f"The URL of the release {name} holds a login, which would show in the process list.",
            "Give it as repo_username and repo_password.",
        )
    return chart


def _values(row: Object, env: Mapping[str, str]) -> tuple[Object, list[str]]:
    """With the texts that have come from vaulted files."""
    values: Object = {}
    vaulted: list[str] = []
    files_given, rendered = row.get("values_files") or [], row.get("values_templates") or []
    if not all(Source.is_packed(entry) for entry in rendered):
        problem = f"The release {row['name']} has values_templates, which only a task of this module can render."
        raise ConvoyError(problem, "Render them with the template lookup, and give the result as values.")
    for entry in files_given:
        name = entry.get("_name") if isinstance(entry, dict) else entry
        if str(name).endswith((".j2", ".jinja", ".jinja2")):
            raise ConvoyError(
                f"values_files of the release {row['name']} has the template {name}, which would not be rendered.",
                "Give it in values_templates, or if it is no template, rename it.",
            )
    for source in gather([*files_given, *rendered], env, "values_files"):
        for document, line in read_documents(source.text, source.name):
            if not isinstance(document, dict):
                raise ConvoyError(
                    f"{source.name}, line {line}: this is {type_name(document)}, not a mapping of values.",
                    "Check the path.",
                )
            values = merge(values, source.without_omitted(document, line))
            vaulted += texts_in(document) if source.is_vaulted else ()
    return dict(merge(values, as_plain(row.get("values") or {}))), vaulted


def without_unknown_keys(row: Object, spec: Mapping[str, Any], who: str, problems: list[str]) -> Object:
    """One that is misspelt goes by the key that is meant, so that it causes no further problems."""
    known = {key: value for key, value in row.items() if key in spec}
    for key in (key for key in row if key not in spec):
        near = difflib.get_close_matches(str(key).lower(), list(spec), 1, 0.75)
        meant = _KEYS_OF_OTHER_TOOLS.get(key) or next(iter(near), "")
        step = f"Did you mean {meant}?" if meant in spec else f"Its keys are: {', '.join(spec)}."
        problems.append(f"{who} has the unknown key {clip(str(key), 80)}. {step}")
        if meant in ("name", "chart", "repo", "src", "template", "definition") and meant in spec:
            known.setdefault(meant, row[key])
    return known


def _labels(row: Object) -> dict[str, str | None]:
    labels: dict[str, str | None] = {}
    for key, given in (row.get("labels") or {}).items():
        labels[str(key)] = None if given in (None, "null") else str(given)
    for key, value in labels.items():
        said = f"The release {row['name']} has the label {key}"
        if key in _HELMS_LABELS:
            raise ConvoyError(f"{said}, which is one of Helm's own.", "Give it another name.")
        if not (re.fullmatch(rf"([a-z0-9.-]+/)?{_LABEL}", key) and re.fullmatch(f"({_LABEL})?", value or "")):
            step = "Use up to 63 letters, digits, dots, hyphens and underscores, in its name and in its value."
            raise ConvoyError(f"{said}, which Kubernetes would refuse.", step)
    return labels


def _login(row: Object) -> Object:
    # A password that was read from a file often ends in a line break.
    username, password = (str(row.get(key, "")).rstrip("\r\n") for key in ("repo_username", "repo_password"))
    if bool(username) != bool(password):
        raise ConvoyError(
            f"The release {row['name']} has only one of repo_username and repo_password.", "Give both, or neither."
        )
    login = {"username": username, "password": password}
    return {**login, "pass_credentials_all": row.get("pass_credentials", False)} if username else {}


def _post_renderer(row: Object, env: Mapping[str, str]) -> str:
    name = files.expand_home(str(row.get("post_renderer", "")), env)
    if name and not (path := programs.find(name, env)):
        raise ConvoyError(
            f"The post_renderer {name} of the release {row['name']} is no program on {os.uname().nodename}.",
            "Give the path of an executable file, on Helm 4 too. For arguments, write a script.",
        )
    return name and os.path.abspath(str(path))


def _history_max(row: Object) -> int | None:
    if not 0 <= row.get("history_max", 0) < 10**9:
        raise ConvoyError(
            f"The history_max of the release {row['name']} is no number of revisions.", "Give one, or 0 for no limit."
        )
    return int(row["history_max"]) if "history_max" in row else None
