"""The logic of the module stack. It stands apart, so that other tasks do not load the code for stacks."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import ConvoyError, refuse_empty
from .._base.invocation import Invocation
from .._base.objects import Object
from .._base.words import clip, some
from .._engine import Input, Manifests, as_plain, noting_problems, read_input
from .._stack.parts import Part, Stack, longest_paths, read_parts
from .._stack.record import MOST_RECORD_BYTES
from .._stack.task import StackReport, deploy_stack
from .modules import translating
from .options import WAVES, context_of, options_of, policy_of
from .releases import release_of_row
from .results import as_result, field_records
from .specs import MANIFEST_KEYS, PART_SPEC, RELEASE_SPEC

_USUAL_SECONDS = 300
_NAME = r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?"
_OF_BOTH = ("name", "namespace", "needs", "state", "create_only")


@translating
def stack(call: Invocation) -> Object:
    given = stack_of(call.params, call.env)
    options = options_of({**call.params, "wait_timeout": _timeout(call.params["wait_timeout"], given)})
    return of_stack(deploy_stack(given, options, context_of(call), call.params["binary_path"]))


def refuse_stack(params: Mapping[str, Any], env: Mapping[str, str], problems: Sequence[str]) -> None:
    """For what only the action plugin can find wrong. It is told together with all the rest."""
    read_parts(stack_of(params, env, problems), lambda given: read_input(given, env))


def stack_of(params: Mapping[str, Any], env: Mapping[str, str], known: Sequence[str] = ()) -> Stack:
    problems, name, absent = list(known), params["name"], params["state"] == "absent"
    if not re.fullmatch(_NAME, name):
        problems.append(
            f"'{clip(name, 80)}' is not a stack's name. Use up to 40 lower-case letters, digits and hyphens."
        )
    if params.get("parts") is None and not absent:
        problems.append("parts is missing. Give the list, or set state: absent to remove the stack.")
    for option, meaning in (("only", "all parts"), ("expect_plan", "any plan"), ("namespace", "the context's")):
        with noting_problems(problems):
            refuse_empty(option, params.get(option), meaning)
    record = None if params.get("record") is None else as_plain(params["record"])
    if len(json.dumps(record)) > MOST_RECORD_BYTES:
        problems.append(f"record is longer than the limit of {MOST_RECORD_BYTES} bytes. Shorten it.")
    rows = params.get("parts") or []
    places = {f"{row.get('namespace') or params.get('namespace')}/{row['name']}": row["name"] for row in rows}
    parts = [_part(row, params, env, places, problems) for row in rows]
    return Stack(
        name,
        params.get("namespace") or "",
        parts,
        params.get("only"),
        params["prune"],
        absent,
        record,
        (params.get("expect_plan") or "").strip(),
        params["field_manager"],
        problems,
    )


def _part(
    row: Object, params: Mapping[str, Any], env: Mapping[str, str], places: Mapping[str, str], problems: list[str]
) -> Part:
    """`places` are the names of the parts by NAMESPACE/NAME, which is how helmfile's needs have them."""
    name, seconds, total = row["name"], row.get("wait_timeout"), params["wait_timeout"]
    absent = "absent" in (params["state"], row.get("state"))
    part = Part(name, [places.get(one, one) for one in row.get("needs") or ()], absent=absent, timeout=seconds or 0)
    given = [key for key, value in row.items() if value not in (None, PART_SPEC[key].get("default"))]
    of_manifests = [key for key in given if key in MANIFEST_KEYS]
    of_a_release = [key for key in given if key in RELEASE_SPEC and key not in _OF_BOTH]
    if seconds is not None and not 0 < seconds <= (total or seconds):
        limit = f"1 to {total}, which is the stack's" if total else "1 or more"
        problems.append(f"wait_timeout of the part {name} is out of range. Give {limit}.")
    with noting_problems(problems):
        if of_manifests and of_a_release:
            raise ConvoyError(
                f"The part {name} has {some(of_manifests)} for manifests, and {some(of_a_release)} for a release.",
                "Make it two parts.",
            )
        if of_a_release or (absent and not of_manifests):
            return replace(part, release=release_of_row(row, params, env))
        return replace(part, manifests=_manifests(row, params))
    return part


def _manifests(row: Object, params: Mapping[str, Any]) -> Manifests:
    name = row["name"]
    if not re.fullmatch(_NAME, name):
        raise ConvoyError(
            f"'{clip(name, 80)}' is not a part's name.", "Use up to 40 lower-case letters, digits and hyphens."
        )
    if row.get("src") is None and row.get("definition") is None:
        raise ConvoyError(f"The part {name} has nothing to deploy.", "Give a chart, or src, template or definition.")
    refuse_empty(f"namespace of the part {name}", row.get("namespace"), "the stack's")
    namespace = row.get("namespace") or params.get("namespace") or ""
    given = Input(row.get("definition"), row.get("src"), namespace, patches=row.get("patches") or ())
    policy = replace(policy_of(params), create_only=row.get("create_only") or ())
    return Manifests(given, policy, waves=WAVES[params.get("sync_waves")])


def _timeout(given: int | None, stack: Stack) -> int:
    """By default it leaves room for the parts that have one of their own."""
    own = {part.name: part.timeout for part in stack.parts}
    return (
        _USUAL_SECONDS + max(longest_paths(stack.needs, own.__getitem__).values(), default=0)
        if given is None
        else given
    )


def of_stack(found: StackReport) -> Object:
    report = found.report
    parts = [
        {
            "name": one.name,
            "kind": "release" if one.release else "manifests",
            "action": one.action.value,
            "status": one.status.value,
            **({"namespace": one.release.partition("/")[0], "revision": one.revision} if one.release else {}),
        }
        for one in found.parts
    ]
    fields = {"taken": report.taken, "left": report.left, "drift": found.drift}
    result = {**as_result(report), **{key: field_records(one) for key, one in fields.items()}, "parts": parts}
    result["kept"] = [{"object": name, "reason": why} for name, why in found.kept]
    result.pop("result", None)
    return {
        **result,
        **{key: value for key, value in (("plan_digest", found.plan_digest), ("diff", report.diffs)) if value},
    }
