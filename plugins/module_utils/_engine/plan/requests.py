"""Sends one Write, for real or as a dry run, and knows what to try when the server turns one down for its form."""

from __future__ import annotations

import re

from ..._base import paths
from ..._base.objects import Object, clone, dig
from ..._cluster.client import JSON, Client, Reply
from ..._cluster.errors import ApiError
from ..._cluster.repeats import share_declared, share_field_trees
from ..model import Desired, Write
from ..policy import Form, UnknownFields, Writer

_WIRE = {
    Form.APPLY: ("PATCH", "application/apply-patch+yaml"),
    Form.CREATE: ("POST", JSON),
    Form.REPLACE: ("PUT", JSON),
    Form.STRATEGIC: ("PATCH", "application/strategic-merge-patch+json"),
    Form.MERGE: ("PATCH", "application/merge-patch+json"),
}
_UNKNOWN_FIELD = re.compile(r"(\.[^\s:]+): field not declared in schema")


def send(client: Client, desired: Desired, write: Write, dry: bool) -> Reply:
    dry_run = "All" if dry else ""
    if write.form is Form.DELETE:  # when a delete has a body, the server ignores the query
        options = {**write.body, "dryRun": [dry_run]} if dry else write.body
        return client.request("DELETE", desired.path, options, {"dryRun": dry_run})
    method, content_type = _WIRE[write.form]
    body = paths.with_value(write.body, ("metadata", "resourceVersion"), write.version) if write.version else write.body
    # To an apply, validation adds only a second parse on the server, for repeated keys, which we never send.
    validation = "Strict" if write.is_strict else "Ignore" if write.form is Form.APPLY else ""
    query = {
        "fieldManager": write.manager,
        "dryRun": dry_run,
        "force": "true" if write.force and write.form is Form.APPLY else "",
        "fieldValidation": validation,
    }
    path = desired.served.path(body["metadata"].get("namespace", "")) if write.form is Form.CREATE else desired.path
    reply = client.request(method, path, body, query, content_type)
    share_field_trees(reply.body)
    share_declared(reply.body, desired.body)
    return reply


def dry_run(client: Client, desired: Desired, write: Write, exists: bool) -> tuple[Write, Reply]:
    """The write that the server has taken, and its reply. It is forced, to show which fields would change hands."""
    warnings: list[str] = []
    while True:
        try:
            reply = send(client, desired, write._replace(force=True), dry=True)
        except ApiError as error:
            other = instead(desired, write, exists, error)
            if other is None:
                raise
            write = other[0]
            warnings += other[1]
        else:
            return write, Reply(reply.body, [*warnings, *reply.warnings])


def instead(desired: Desired, write: Write, exists: bool, error: ApiError) -> tuple[Write, list[str]] | None:
    """Another form, with the warnings that go with it. Helm has no such ways round."""
    policy = desired.policy
    if error.status == 415 and write.form is Form.STRATEGIC and Form.MERGE in policy.patch_forms:
        return write._replace(form=Form.MERGE), []
    if write.form is not Form.APPLY or not error.malformed or policy.writer is Writer.HELM_APPLYING:
        return None
    if twice := re.search(r"\S+: duplicate entries for key \S+", str(error)):
        warning = (
            f"server-side apply refuses {twice[0]}, so it is merged instead, "
            "and keys that you drop from its maps stay. Remove the duplicate."
        )
        return write._replace(form=Form.MERGE if exists else Form.CREATE), [warning]
    body, warnings = clone(write.body), []
    for name in _UNKNOWN_FIELD.findall(str(error)) if policy.unknown_fields is UnknownFields.DROP else ():
        if paths.remove(body, paths.parse(name)):
            warnings.append(f"the server does not know the field {name.lstrip('.')}, so it was left out.")
    return (write._replace(body=body), warnings) if warnings else None


def set_managed_fields(entries: list[Object], manager: str, of: Object | None) -> Write:
    """With `of`, only for that version of the object."""
    return Write(Form.MERGE, {"metadata": {"managedFields": entries}}, manager, version_of(of))


def version_of(obj: Object | None) -> str:
    return str(dig(obj, "metadata", "resourceVersion") or "")
