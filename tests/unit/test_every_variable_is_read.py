"""A variable that is documented and never read is a promise that nothing keeps."""

import re

from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.facts import BaselineFacts
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.plan import plan_for
from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight import eks_checks
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings import table
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya import download, kustomization, order
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.recipe import Recipe
from support.orders_api import LOGIN
from support.shared import ROOT
from support.viya_site import ViyaSite

# These name variables to declare, fill or check them, which is not to use them.
NOT_USES = ("table.py", "rules.py", "names.py", "terraform_state.py", "variables.py")
EVERYTHING_ON = {
    **{name: True for name, row in table.SETTINGS.items() if row.type == "bool" and name != "V4MT_ENABLE"},
    **LOGIN,
    "V4_CFG_RWX_FILESTORE_ENDPOINT": "nfs",
    "V4_CFG_TLS_GENERATOR": "cert-manager",
    "V4_CFG_VIYA_STOP_SCHEDULE": "0 19 * * *",
    "EBS_CSI_DRIVER_ACCOUNT": "role",
    "CLUSTER_AUTOSCALER_ACCOUNT": "role",
}


def named_in_the_source():
    files = [*ROOT.glob("plugins/**/*.py"), *ROOT.glob("roles/*/tasks/*.yml")]
    text = "".join(path.read_text() for path in files if path.name not in NOT_USES)
    return set(re.findall(r"(?:settings|\bs|self)\.(?=(\w+))", text)) | set(
        re.findall(r'(?:SETTINGS|values)\["(\w+)"\]', text)
    )


def read_while_planning(site):
    """For the names that the source puts together."""
    read = set()

    class Recording(dict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

    for provider, ingress in (("aws", "contour"), ("azure", "ingress"), ("gcp", "contour")):
        settings = site.settings(**EVERYTHING_ON, PROVIDER=provider, V4_CFG_INGRESS_TYPE=ingress)
        vars(settings)["values"] = Recording(settings.values)
        plan_for(settings, BaselineFacts(34, zones=3))
        kustomization.compose(Recipe(settings, order.find_assets(settings), "a.b.c"))
        download.at_hand(settings, order.find_assets(settings))
        assert (order.can_download(settings), settings.operator_namespace) == (True, "sasoperator")
        eks_checks._params(settings)
    return read


def test_each_variable_is_read(tmp_path):
    used = named_in_the_source() | read_while_planning(ViyaSite(tmp_path, {}))
    copied_into_a_server, only_refused = set(table.LEGACY_POSTGRES), {"V4MT_ENABLE"}
    assert sorted(set(table.SETTINGS) - used - copied_into_a_server - only_refused) == []
