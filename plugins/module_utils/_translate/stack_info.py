"""The logic of the module stack_info."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._base.errors import ConvoyError, refuse_empty
from .._base.invocation import Invocation
from .._base.objects import Object
from .._base.words import clip, count, some
from .._engine import Reporter
from .._kube.masking import Redactor
from .._stack.info import Deployed, Query, take_inventory
from .modules import translating
from .options import context_of, options_of
from .results import cause_record, field_records

_MOST_LINES = 20
_MOST_OF_NOTES = 8000


@translating
def stack_info(call: Invocation) -> Object:
    params = call.params
    refuse_empty("name", params.get("name"), "all")
    if params.get("namespace") and params["all_namespaces"]:
        raise ConvoyError("namespace cannot be used with all_namespaces.", "Give one of them.")
    query = Query(params.get("namespace") or "", params.get("name") or "", params["all_namespaces"])
    options = options_of({**params, "wait_timeout": params["timeout"]})
    inventory, reporter, redactor = take_inventory(query, options, replace(context_of(call), check_mode=False))
    if (report := reporter.build()).failed:
        return {"failed": True, "changed": False, "msg": report.message}
    records = {one: _record(one, reporter, redactor) for one in inventory.everything}
    problems = [_problem("unchecked", "", redactor.mask(text)) for text in inventory.unchecked]
    if query.name and not (records or inventory.unchecked):
        problems.append(_problem("unready", query.name, "There is no stack, apply set or release of that name."))
    stacks = []
    for stack in inventory.stacks:
        own = [found for part in stack.parts for found in _problems(stack.name, records[part])]
        parts = [records[part] for part in stack.parts]
        stacks.append({"name": stack.name, "namespace": stack.namespace, "healthy": not own, "parts": parts})
        problems += own
    problems += [found for one in inventory.others for found in _problems(one.namespace, records[one])]
    sets, releases = ([records[one] for one in inventory.others if one.is_release is sort] for sort in (False, True))
    counts = f"{count(len(stacks), 'stack')}, {count(len(sets), 'apply set')} and {count(len(releases), 'release')}"
    lines = [f"- {one['name']}: {one['message']}".replace("- : ", "- ") for one in problems]
    rest = [f"- and {len(lines) - _MOST_LINES} more; see problems."] if len(lines) > _MOST_LINES else []
    head = f"{counts}, with {count(len(problems), 'problem')}." if problems else f"{counts}, with no problem."
    result = {"changed": False, "msg": "\n".join([head, *lines[:_MOST_LINES], *rest]), "healthy": not problems}
    if any(one["kind"] in (params.get("fail_on") or ()) for one in problems):
        return {**result, "failed": True, "problems": problems}
    warnings = [one["message"] for one in problems if one["kind"] == "unchecked"]
    found = {"stacks": stacks, "sets": sets, "releases": releases}
    return {**result, **found, "problems": problems, "warnings": list(dict.fromkeys(warnings))}


def _record(one: Deployed, reporter: Reporter, redactor: Redactor) -> Object:
    entry, facts = one.entry, dict(one.facts)
    if "notes" in facts:
        facts["notes"] = clip(redactor.mask(facts["notes"]), _MOST_OF_NOTES)
    of_a_part = (
        {"needs": list(entry.needs), "record": redactor.mask_all(entry.record), "time": entry.time} if entry else {}
    )
    edits = field_records(reporter.fields(found[:2] for found in one.drift))
    drift = [{**edit, "certain": found[2]} for edit, found in zip(edits, one.drift)]
    return {
        "name": entry.name if entry else one.name,
        "kind": "release" if one.is_release else "manifests",
        "namespace": one.namespace,
        **of_a_part,
        **facts,
        "status": one.status.value,
        "objects": sum(bool(item.live) for item in one.items),
        "causes": list(map(cause_record, reporter.causes_of(one.items))),
        "stale": [
            {"pod": pod.name, "source": str(source), "certain": is_certain} for pod, source, is_certain in one.stale
        ],
        **({"drift": drift} if one.is_release else {}),
        "unchecked": list(map(redactor.mask, one.unchecked)),
    }


def _problems(place: str, record: Object) -> Iterator[Object]:
    name = f"{place}/{record['name']}"
    for cause in record["causes"][:3]:
        log = f" Its log ends: {cause['log'][-1]}" if cause.get("log") else ""
        yield _problem("unready", name, f"{cause['cause']}{log} {cause['next_step']}".strip())
    drift = [one for one in record.get("drift", ()) if one["certain"]]
    if edits := [f"{one['manager']} changed {one['field']} of {one['object']}" for one in drift]:
        yield _problem("drift", name, f"{some(edits)}. Run the task that deploys it, or put that into its values.")
    if stale := [one for one in record["stale"] if one["certain"]]:
        pods, sources = (some(dict.fromkeys(one[key] for one in stale)) for key in ("pod", "source"))
        yield _problem(
            "stale", name, f"The Pod {pods} has an earlier state of {sources}. Run the task that deploys it."
        )
    yield from (_problem("unchecked", name, text) for text in record["unchecked"])


def _problem(kind: str, name: str, message: str) -> Object:
    return {"kind": kind, "name": name, "message": message}
