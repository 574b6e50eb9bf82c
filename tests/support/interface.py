"""The public interface as the code has it, one fact on each line: python -m support.interface"""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from ansible_collections.convoy.k8s.plugins.module_utils._base import marks
from ansible_collections.convoy.k8s.plugins.module_utils._eks.checks import CHECKS as EKS_CHECKS
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.checks import CHECKS
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings import tags
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.table import SETTINGS

from .shared import ROOT

RECORD = ROOT / "tests/interface.txt"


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
        options = yaml.safe_load(path.read_text())["argument_specs"]["main"].get("options", {})
        yield from _entries(f"role {path.parts[-3]} variable ", options)
    yield from (f"playbook {path.stem}" for path in ROOT.glob("playbooks/*.yml"))
    yield from (f"tag {tag}" for tag in tags.ACCEPTED)
    yield from (f"variable {name} {json.dumps(setting.default)}" for name, setting in SETTINGS.items())
    yield from (f"finding {name}" for name in (*(check.id for check in CHECKS), *EKS_CHECKS))
    yield from (f"label {value}" for value in vars(marks).values() if re.fullmatch(r"convoy\.k8s/.+", str(value)))
    for path in (ROOT / "plugins").rglob("*.py"):
        yield from (f"label {name}" for name in re.findall(r'"(convoy\.k8s/[\w.-]+)"', path.read_text()))


if __name__ == "__main__":  # it only adds, so that what was taken away still fails the test
    RECORD.write_text("".join(f"{line}\n" for line in sorted({*RECORD.read_text().splitlines(), *lines()})))
