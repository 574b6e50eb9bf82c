"""The public interface as the code has it, one fact on each line: python -m support.interface"""

import datetime
import functools
import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from ansible_collections.convoy.k8s.plugins.module_utils._base import marks
from ansible_collections.convoy.k8s.plugins.module_utils._base.findings import Level, passed
from ansible_collections.convoy.k8s.plugins.module_utils._eks.checks import CHECKS as EKS_CHECKS
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline import contour_move
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.checks import CHECKS
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.endpoint_checks import STEPS
from ansible_collections.convoy.k8s.plugins.plugin_utils._reports.report import FindingsReport
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings import tags
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.table import POSTGRES_KEYS, SETTINGS
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya import expiry, removal
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.installed import STORAGE_RECORD

from .shared import ROOT

RECORD = ROOT / "tests/interface.txt"


@functools.cache
def documented(kind, name):
    command = [Path(sys.executable).with_name("ansible-doc"), "--json", "--type", kind, f"convoy.k8s.{name}"]
    return json.loads(subprocess.check_output(command, cwd=ROOT, stdin=subprocess.DEVNULL))[f"convoy.k8s.{name}"]


def _entries(prefix, entries):
    for name, entry in entries.items():
        facts = {key: entry[key] for key in ("type", "elements", "default", "required") if key in entry}
        yield f"{prefix}{name} {json.dumps(facts)}"
        yield from (f"{prefix}{name} alias {alias}" for alias in entry.get("aliases", ()))
        yield from (f"{prefix}{name} choice {choice}" for choice in entry.get("choices", ()))
        yield from _entries(f"{prefix}{name}.", entry.get("suboptions") or entry.get("contains") or {})


def lines():
    for kind, folder in (("module", "modules"), ("lookup", "lookup")):
        for path in (ROOT / "plugins" / folder).glob("[a-z]*.py"):
            shown = documented(kind, path.stem)
            yield from _entries(f"{kind} {path.stem} option ", shown["doc"]["options"])
            yield from _entries(f"{kind} {path.stem} returns ", shown["return"] or {})
    for path in ROOT.glob("roles/*/meta/argument_specs.yml"):
        entry_points = yaml.safe_load(path.read_text())["argument_specs"]
        yield from (f"role {path.parts[-3]} entry point {name}" for name in entry_points)
        yield from _entries(f"role {path.parts[-3]} variable ", entry_points["main"]["options"])
    for path in (*ROOT.glob("playbooks/*.yml"), *ROOT.glob("roles/*/tasks/*.yml")):
        found = re.findall(r"register: (\w+_result)|^ +(\w+_result):", path.read_text(), re.MULTILINE)
        yield from (f"registers {registered or fact}" for registered, fact in found)
    yield from (f"playbook {path.stem}" for path in ROOT.glob("playbooks/*.yml"))
    for group, members in yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"].items():
        yield from (f"group {group} member {member}" for member in members if isinstance(member, str))
    yield from (f"tag {tag}" for tag in tags.ACCEPTED)
    servers = {f"V4_CFG_POSTGRES_SERVERS.*.{key}": setting for key, setting in POSTGRES_KEYS.items()}
    for name, setting in {**SETTINGS, **servers}.items():
        yield f"variable {name} {json.dumps(setting.default)}"
        yield from (f"variable {name} choice {choice}" for choice in setting.choices)
    probes = re.findall(r'"(probes\.\w+)"', (ROOT / "plugins/plugin_utils/_preflight/probes.py").read_text())
    yield from (f"finding {name}" for name in (*(check.id for check in CHECKS), *EKS_CHECKS, *STEPS, *probes))
    yield from (f"finding {name}" for name in (*contour_move.CHECKS, *removal.CHECKS, expiry.CHECK))
    yield from (f"finding key {key}" for key in passed("").as_record())
    yield from (f"finding level {level.value}" for level in Level)
    yield from (f"report key {key}" for key in FindingsReport("", [], datetime.date.min).as_data())
    yield from _marks()


def _marks():
    yield from (f"label {value}" for name, value in vars(marks).items() if name.endswith("_LABEL"))
    for path in (ROOT / "plugins").rglob("*.py"):  # any that is spelt out elsewhere
        yield from (f"label {name}" for name in re.findall(r'"(convoy\.k8s/[\w.-]+)"', path.read_text()))
    yield f"label value of the set shop in the namespace web {marks.set_id('web', 'shop')}"
    yield from (f"annotation {marks.entries_annotation(manager)}" for manager in ("convoy", "a manager"))
    yield from (
        f"record {name}"
        for name in (
            f"{marks.SET_RECORD_PREFIX}NAME",
            f"{marks.STACK_RECORD_PREFIX}NAME",
            marks.VIYA_RECORD,
            marks.VIYA_SITE_RECORD,
            STORAGE_RECORD,
        )
    )


if __name__ == "__main__":  # it only adds, so that what was taken away still fails the test
    RECORD.write_text("".join(f"{line}\n" for line in sorted({*RECORD.read_text().splitlines(), *lines()})))
