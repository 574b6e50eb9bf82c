"""The documentation and the recorded interface say what the code does."""

import re

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._base.reasons import Reason
from ansible_collections.convoy.k8s.plugins.module_utils._eks import task as eks
from ansible_collections.convoy.k8s.plugins.module_utils._eks.checks import CHECKS as EKS_CHECKS
from ansible_collections.convoy.k8s.plugins.module_utils._translate import specs
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.checks import CHECKS
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.table import SETTINGS
from support import interface, manual, variable_reference
from support.shared import ROOT

MODULES = {
    "k8s_batch_apply": specs.APPLY_SPEC,
    "k8s_batch_wait": specs.WAIT_SPEC,
    "helm_batch": specs.HELM_SPEC,
    "stack": specs.STACK_SPEC,
    "stack_info": specs.STACK_INFO_SPEC,
    "eks_network_info": eks.SPEC,
}


def outline(options):
    return {
        name: (
            *(option.get(key) for key in ("type", "elements", "default")),
            bool(option.get("required")),
            sorted(option.get("aliases", ())),
            sorted(option.get("choices", ())),
            outline(option.get("options") or option.get("suboptions") or {}),
        )
        for name, option in options.items()
    }


@pytest.mark.parametrize("module", MODULES)
def test_documented_options_are_the_argument_spec(module):
    assert outline(interface.documented("module", module)["doc"]["options"]) == outline(MODULES[module])


def test_variable_reference_is_what_make_docs_writes():
    assert [path for path, text in variable_reference.files().items() if path.read_text() != text] == []


def test_ansible_doc_of_the_roles_names_every_variable():
    shown = "".join(str(interface.documented("role", role)) for role in ("preflight", "baseline", "viya"))
    assert [name for name, row in SETTINGS.items() if f"C({name})" not in shown and f"'{name}'" not in shown] == []


def test_every_link_leads_somewhere():
    for page in (*manual.PAGES, *ROOT.glob("roles/*/README.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            titles = re.findall(r"(?m)^#+ (.*)", (page.parent / name if name else page).read_text(errors="replace"))
            assert anchor in ("", *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles)), (page, name)


def test_every_page_that_the_code_names_exists():
    sources = (
        path for folder in ("plugins", "roles") for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".yml")
    )
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())}
    assert (bool(named), [name for name in named if not (ROOT / name).exists()]) == (True, [])


def test_readme_lists_every_page():
    assert [page for page in manual.PAGES[1:] if f"({page.relative_to(ROOT)})" not in manual.text("README")] == []


def test_every_check_is_documented():
    text = (ROOT / "docs/reference/checks.md").read_text() + (ROOT / "docs/reference/eks.md").read_text()
    assert [name for name in (*(check.id for check in CHECKS), *EKS_CHECKS) if f"`{name}`" not in text] == []


def test_public_interface_is_as_recorded():
    recorded, present = set(interface.RECORD.read_text().splitlines()), set(interface.lines())
    assert sorted(recorded - present) == [], "Users rely on these. Keep them working."
    assert sorted(present - recorded) == [], "Record these with: make docs"


def test_every_reason_is_in_the_manual():
    table = (ROOT / "docs/reference/readiness.md").read_text().partition("| About | `reason` |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == {reason.value for reason in Reason}


def test_troubleshooting_quotes_what_the_code_says():
    source = "".join(path.read_text() for path in ROOT.glob("plugins/**/*.py"))
    first_cells = re.findall(r"(?m)^\| (`[^|]+)\|", manual.text("troubleshooting"))
    quoted = [words for cell in first_cells for words in re.findall("`([^`]+)`", cell)]
    assert (len(quoted) > 20, [words for words in quoted if words not in source]) == (True, [])
