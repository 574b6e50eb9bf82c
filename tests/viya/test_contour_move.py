"""From ingress-nginx to Contour, with the real Helm and stand-in charts."""

from ansible_collections.convoy.k8s.plugins.plugin_utils import _viya_steps as viya_steps
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline import steps as baseline
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.contour_move import remove_old_controller
from support import charts
from support import objects as o


def test_the_old_controller_goes_only_after_every_stage(viya, monkeypatch):
    space, dns = viya.space, {"viya.test": "192.0.2.1"}
    addresses = {"ingress-nginx": "192.0.2.1", "projectcontour": "192.0.2.2"}

    def give_addresses():
        for service in space.api.get("/api/v1/services")["items"]:
            meta = service["metadata"]
            if meta["namespace"] in addresses and not service["status"]["loadBalancer"]:
                status = {"loadBalancer": {"ingress": [{"ip": addresses[meta["namespace"]]}]}}
                space.api.patch(
                    f"/api/v1/namespaces/{meta['namespace']}/services/{meta['name']}/status", {"status": status}
                )

    space.controller(give_addresses, every=0.3)
    monkeypatch.setattr(f"{remove_old_controller.__module__}.addresses_of", lambda host: [dns.get(host, host)])
    viya.components = ["baseline", "viya"]

    def refusal():
        message = viya.perform(remove_old_controller).error()
        assert space.writes == []
        return message

    with charts.repository(balancers=True) as served:
        viya.variables |= {f"{name}_CHART_URL": served.url for name in ("INGRESS_NGINX", "CONTOUR")}
        viya.variables |= {"viya_method": "apply", "V4_CFG_INGRESS_FQDN": "viya.test"}
        viya.perform({**baseline.INSTALL, **viya_steps.INSTALL}).ok()
        assert "Stage 1 is not done" in refusal()
        viya.perform(baseline.INSTALL, V4_CFG_INGRESS_TYPE="contour").ok()
    assert refusal().startswith("Stage 2 is not done")
    viya.variables["V4_CFG_INGRESS_TYPE"] = "contour"
    viya.perform(viya_steps.INSTALL).ok()
    assert refusal().startswith("Stage 3 is not done: viya.test still leads to ingress-nginx")
    dns["viya.test"] = "198.51.100.1"
    assert "Stage 3 cannot be checked" in refusal()
    dns["viya.test"] = "192.0.2.2"
    spec = {"ingressClassName": "nginx", "defaultBackend": {"service": {"name": "wiki", "port": {"number": 80}}}}
    space.kubectl("apply", "-f", "-", manifest=o.obj("networking.k8s.io/v1", "Ingress", "wiki", spec=spec))
    assert f"may still serve Ingress {space.name}/wiki" in refusal()
    space.kubectl("delete", "ingress/wiki")

    changes = [viya.perform(remove_old_controller, check).ok().changed for check in (True, False, False)]
    assert changes == [True, True, False]
    assert {"ingress-nginx", "projectcontour"} & set(space.names("namespaces")) == {"projectcontour"}
