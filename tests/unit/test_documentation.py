"""ansible-doc shows exactly the options that the code takes."""

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._batch import specs
from ansible_collections.convoy.k8s.plugins.module_utils._eks import task as eks
from ansible_collections.convoy.k8s.plugins.module_utils._eks.checks import CHECKS as EKS_CHECKS
from ansible_collections.convoy.k8s.plugins.module_utils._helm import specs as helm
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.checks import CHECKS
from support import interface, variable_reference
from support.shared import ROOT

MODULES = {
    "k8s_batch_apply": specs.APPLY_SPEC,
    "k8s_batch_wait": specs.WAIT_SPEC,
    "helm_batch": helm.SPEC,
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
    assert (ROOT / "docs/variables.md").read_text() == variable_reference.page()


def test_every_check_is_documented():
    text = (ROOT / "docs/preflight.md").read_text() + (ROOT / "docs/private-eks.md").read_text()
    assert [name for name in (*(check.id for check in CHECKS), *EKS_CHECKS) if f"`{name}`" not in text] == []


def test_public_interface_is_as_recorded():
    recorded, present = set(interface.RECORD.read_text().splitlines()), set(interface.lines())
    assert sorted(recorded - present) == [], "Users rely on these. Keep them working."
    assert sorted(present - recorded) == [], "Record these with: make docs"
