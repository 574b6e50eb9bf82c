"""Each check, failing and passing, on the real API server with a simulated node and a stand-in order."""

import base64
import datetime
import json
import socket
import tarfile
from pathlib import Path

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.step import before_install
from lab import pki
from lab.api import until
from support import objects as o
from support import viya_order
from support.gateway import QuietHandler, Server, page
from support.viya_site import EXTERNAL, ViyaSite

SETINIT = "PROC SETINIT RELEASE='V04';\nSITEINFO NAME='A STAND-IN' BIRTHDAY='01JAN2019'D EXPIRE='30dec{}'D;"


def expect(site, check, level, text="", **overrides):
    found = site.verdict(check, **overrides)
    assert (found[0], text in found[1]) == (level, True), found


def program(site, name, script):
    site.program(name, f"#!/bin/sh\n{script}\n")


def test_sound_site_passes_and_nothing_is_written(site):
    site.components = ["baseline", "viya"]
    report = site.examine(V4_CFG_RWX_FILESTORE_ENDPOINT="localhost").as_data()
    assert [f for f in report["findings"] if f["level"] in ("fail", "unknown") and f["id"] != "versions.kubelets"] == []
    passed = {f["id"] for f in report["findings"] if f["level"] == "pass"}
    assert passed >= {
        *(
            "settings",
            "host.kubeconfig",
            "host.programs",
            "host.proxy",
            "endpoint.reachable",
            "endpoint.kubernetes",
            "endpoint.authenticated",
        ),
        *(
            "versions.cadence",
            "versions.server",
            "versions.deployable",
            "versions.kubectl",
            "versions.ingress",
            "versions.charts",
        ),
        *(
            "cluster.permissions",
            "cluster.nodes",
            "cluster.capacity",
            "cluster.storage_classes",
            "cluster.ingress_class",
        ),
        *(
            "cluster.api_services",
            "cluster.crunchy",
            "inputs.order",
            "inputs.assets",
            "inputs.cadence",
            "inputs.license",
        ),
        *("inputs.entitlement", "inputs.kustomization", "inputs.fqdn"),
    }
    assert [line for line in site.space.writes if "selfsubjectaccessreviews" not in line] == []


def test_endpoint_step_by_step(site):
    cluster = site.space.cluster

    def config(**changes):
        return {"KUBECONFIG": json.dumps(cluster.config(**changes))}

    expect(site, "host.kubeconfig", "fail", "does not exist", KUBECONFIG="/no/such")
    expect(site, "cluster.nodes", "unknown", KUBECONFIG="/no/such")
    expect(site, "endpoint.trusted", "pass", **config())
    stranger = base64.b64encode(pki.issue("other").certificate_pem.encode()).decode()
    expect(site, "endpoint.trusted", "fail", "not trusted", **config(**{"certificate-authority-data": stranger}))
    expect(site, "endpoint.authenticated", "fail", "401", **config(user={"token": "wrong"}))
    expect(site, "endpoint.authenticated", "fail", "system:anonymous", **config(user={}))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{closed.getsockname()[1]}"
        expect(site, "endpoint.reachable", "fail", "Connection refused", **config(server=f"https://{dead}"))
        site.env["HTTPS_PROXY"] = f"http://{dead}"
        expect(site, "host.proxy", "warn", "add api.internal to NO_PROXY", **config(server="https://api.internal"))
    site.space.gateway.inject("", page(403))
    assert "<html" not in json.dumps(site.examine().as_data())
    expect(site, "endpoint.kubernetes", "fail", "not a Kubernetes API")


def test_programs(site):
    program(site, "kustomize", "echo v3.7.0")
    program(site, "kubectl", """echo '{"gitVersion": "v1.28.1"}'""")
    expect(site, "host.programs", "fail", "version 3.7, which is too old")
    expect(site, "versions.kubectl", "warn", "1.28 and the server 1.34")
    site.env["PATH"], site.components = "/nonexistent", ["baseline"]
    expect(site, "host.programs", "fail", "helm is needed")


def test_orchestration_cannot_run_a_credential_plugin(site):
    expect(site, "host.credential_plugin", "pass", viya_method="orchestration")
    site.space.gateway.kubeconfig["users"][0]["user"] = {
        "exec": {"command": "echo", "args": ['{"status": {"token": "a"}}']}
    }
    expect(site, "host.credential_plugin", "fail", "runs echo", viya_method="orchestration")


def test_versions(site):
    expect(
        site, "versions.cadence", "fail", "Kubernetes 1.34 is supported by lts 2026.03", V4_CFG_DEPLOYMENT_ASSETS=None
    )
    expect(site, "versions.support", "pass", today=datetime.date(2026, 1, 1))
    expect(site, "versions.support", "warn", "data of 2026-08-22", today=datetime.date(2026, 9, 1))
    expect(site.order(version="2026.09"), "versions.server", "unknown", "viya_cadences: [{cadence: lts")
    expect(
        site,
        "versions.server",
        "pass",
        viya_cadences=[{"cadence": "lts", "version": "2026.09", "min": "1.34", "max": "1.36"}],
    )
    expect(site.order(version="2025.09"), "versions.server", "fail", "1.31 to 1.33; this cluster runs 1.34")
    expect(site, "versions.server", "warn", "Waived:", preflight_waive=["versions"])
    expect(site, "versions.ingress", "fail", "defaults to contour", V4_CFG_INGRESS_TYPE=None)
    expect(site.order(version="2022.09"), "versions.deployable", "fail", "older than 2022.10")
    site.components = ["baseline"]
    expect(
        site,
        "versions.charts",
        "warn",
        "ingress-nginx 4.11.3 is tested on Kubernetes 1.26 to 1.30",
        INGRESS_NGINX_CHART_VERSION="4.11.3",
    )


def test_installed_release(site):
    record = {"SAS_CADENCE_NAME": "stable", "SAS_CADENCE_VERSION": "2026.04", "SAS_CADENCE_RELEASE": viya_order.BUILD}
    site.space.create(
        "configmaps", o.config_map("m", {"labels": {"orchestration.sas.com/lifecycle": "metadata"}}, **record)
    )
    expect(site, "versions.installed", "fail", "lts 2026.03 would be a downgrade")
    expect(site.order(cadence="stable", version="2026.04"), "versions.installed", "pass")
    expect(
        site.order(cadence="stable", version="2026.04", build="20250101.1"),
        "versions.installed",
        "fail",
        "its build 20250101.1",
    )
    expect(site.order(cadence="stable", version="2026.05"), "versions.installed", "warn", "This updates")
    expect(site, "versions.installed", "fail", "SAS's own steps", viya_method="apply")


def test_permissions_and_what_cannot_be_read_is_unknown(site):
    site.space.gateway.kubeconfig["users"][0]["user"]["as"] = site.space.user_with(("configmaps", "get list"))[
        "impersonate_user"
    ]
    expect(site, "cluster.permissions", "fail", "may not get namespaces")
    expect(site, "cluster.nodes", "unknown", "forbidden")


def test_cluster_checks_both_ways(site):
    space = site.space
    klass = "workload.sas.com/class"

    def node(status=None, **fields):
        space.patch("nodes", "simulated/status" if status else "simulated", {"status": status} if status else fields)

    for check in ("cluster.namespaces", "cluster.helm_releases"):
        expect(site, check, "pass")
    expect(site, "cluster.storage_classes", "fail", "pg-storage, which V4_CFG_CRUNCHY_STORAGECLASS names")
    expect(site, "cluster.storage_classes", "fail", "Set EBS_CSI_DRIVER_ACCOUNT", PROVIDER="aws")
    expect(site, "cluster.ingress_class", "fail", "IngressClass nginx")
    expect(site, "cluster.ingress_class", "fail", "HTTPProxy", V4_CFG_INGRESS_TYPE="contour")
    expect(site, "cluster.cert_manager", "fail", V4_CFG_TLS_GENERATOR="cert-manager")
    expect(site, "cluster.workload_classes", "warn", "compute or cas")
    balancer = o.service(type="LoadBalancer")
    balancer["metadata"]["labels"] = {"app.kubernetes.io/name": "ingress-nginx"}
    nginx = o.obj("networking.k8s.io/v1", "IngressClass", "nginx", spec={"controller": "example.com/x"})
    space.apply(
        o.storage_class("sas"),
        o.storage_class("pg-storage"),
        nginx,
        o.crd("cert-manager.io", "Certificate"),
        balancer,
        wait=False,
    ).ok()
    node(metadata={"labels": {klass: "compute"}})
    node({"nodeInfo": {"kubeletVersion": "v1.34.1"}})
    for check in (
        "cluster.storage_classes",
        "cluster.ingress_class",
        "cluster.cert_manager",
        "cluster.workload_classes",
        "versions.kubelets",
    ):
        expect(site, check, "pass", V4_CFG_TLS_GENERATOR="cert-manager", V4_CFG_ENABLE_CAS=False)
    expect(site, "cluster.azure_probe", "warn", "health-probe-request-path", PROVIDER="azure")
    space.patch(
        "services",
        "web",
        {
            "metadata": {
                "annotations": {"service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path": "/healthz"}
            }
        },
    )
    expect(site, "cluster.azure_probe", "pass", PROVIDER="azure")

    node(spec={"taints": [{"key": klass, "value": "cas", "effect": "NoSchedule"}]})
    node({"nodeInfo": {"kubeletVersion": "v1.31.1"}, "allocatable": {"cpu": "7500m"}})
    space.create("deployments", o.deployment("sas-crunchy-data-postgres-operator"))
    stuck = {"owner": "helm", "name": "ingress-nginx", "version": "2", "status": "pending-upgrade"}
    space.create(
        "secrets",
        o.secret("sh.helm.release.v1.ingress-nginx.v2", {"labels": stuck, "finalizers": ["example.com/hold"]}, a="b"),
    )
    space.create("apiservices", o.broken_api(space.group))
    until(lambda: "ServiceNotFound" in json.dumps(space.get("apiservices", f"v1.{space.group}")))
    expect(site, "cluster.workload_classes", "warn", "label is compute and the taint is cas")
    expect(site, "cluster.capacity", "warn", "8 CPUs")
    for check in ("versions.kubelets", "cluster.crunchy", "cluster.api_services"):
        expect(site, check, "fail")
    space.delete("namespaces", space.name)
    node({"conditions": [{"type": "Ready", "status": "False"}]})
    expect(site, "cluster.namespaces", "fail", "Terminating")
    expect(site, "cluster.nodes", "fail", "no ready node")
    site.components = ["baseline"]
    expect(site, "cluster.helm_releases", "fail", "helm rollback ingress-nginx", INGRESS_NGINX_NAMESPACE=space.name)


def member(name, kind=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


FILES = viya_order.asset_files()


@pytest.mark.parametrize(
    ("variable", "content", "check", "level", "text"),
    [
        ("DEPLOYMENT_ASSETS", viya_order.archive(FILES)[:-9], "inputs.assets", "fail", "damaged, incomplete"),
        ("DEPLOYMENT_ASSETS", b"<html>", "inputs.assets", "fail", "not a .tgz"),
        (
            "DEPLOYMENT_ASSETS",
            viya_order.archive({**FILES, "base/objects.yaml": b"x"}),
            "inputs.assets",
            "fail",
            "base/objects.yaml differ",
        ),
        (
            "DEPLOYMENT_ASSETS",
            viya_order.archive(FILES, [member("sas-bases/../../x")]),
            "inputs.assets",
            "fail",
            "'sas-bases/../../x' leaves",
        ),
        (
            "DEPLOYMENT_ASSETS",
            viya_order.archive(FILES, [member("sas-bases/l", tarfile.SYMTYPE, "/etc")]),
            "inputs.assets",
            "fail",
            "'sas-bases/l' leaves",
        ),
        (
            "DEPLOYMENT_ASSETS",
            viya_order.archive(FILES, [member("sas-bases/l", tarfile.SYMTYPE, "base")]),
            "inputs.assets",
            "pass",
            "",
        ),
        ("LICENSE", viya_order.licence(-2).encode(), "inputs.license", "fail", "expired on"),
        ("LICENSE", viya_order.licence(9).encode("utf-16"), "inputs.license", "warn", "expires on"),
        ("LICENSE", viya_order.licence(0).encode(), "inputs.license", "unknown", "no exp claim"),
        ("LICENSE", viya_order.licence(0, SETINIT.format(2020)).encode(), "inputs.license", "fail", "on 2020-12-30"),
        ("LICENSE", viya_order.licence(99, SETINIT.format(2020)).encode(), "inputs.license", "fail", "on 2020-12-30"),
        ("LICENSE", viya_order.licence(0, SETINIT.format(2099)).encode(), "inputs.license", "pass", "2099-12-30"),
        ("LICENSE", b"PROC SETINIT", "inputs.license", "fail", "not one JWT"),
        ("CERTS", b"not a zip", "inputs.entitlement", "fail", "not a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_order_files(offline, variable, content, check, level, text):
    Path(offline.variables[f"V4_CFG_{variable}"]).write_bytes(content)
    expect(offline, check, level, text)


def test_order_and_site_config(offline):
    expect(offline, "inputs.order", "fail", "Set V4_CFG_CERTS; or set V4_CFG_ORDER_NUMBER", V4_CFG_CERTS=None)
    expect(
        offline.order(cadence="fast", version="2020"),
        "inputs.cadence",
        "fail",
        "of fast 2020",
        V4_CFG_CADENCE_NAME="lts",
    )
    offline.order().write(
        "site-config/a/t.yaml",
        o.obj(
            "builtin",
            "PatchTransformer",
            "t",
            target={"kind": "Deployment"},
            patch='[{"op": "add", "path": "/a/b/-", "value": 1}]',
        ),
    )
    expect(offline, "inputs.kustomization", "fail", "doc is missing path")
    expect(offline, "inputs.fqdn", "warn", "does not resolve", V4_CFG_INGRESS_FQDN="viya.example.com")
    expect(offline, "inputs.fqdn", "skip", preflight_skip=["inputs.fqdn"])
    expect(offline, "endpoint.trusted", "skip", "preflight_skip", preflight_skip=["endpoint.trusted"])
    expect(offline, "inputs.license", "unknown", V4_CFG_LICENSE="/missing")  # settings.V4_CFG_LICENSE has failed
    expect(
        offline,
        "inputs.nfs",
        "warn",
        "/export/viya/data, /export/viya/homes, /pvs from nfs",
        V4_CFG_RWX_FILESTORE_ENDPOINT="nfs",
    )
    jump = {"JUMP_SVR_HOST": "jump", "JUMP_SVR_USER": "u", "JUMP_SVR_PRIVATE_KEY": offline.write("../key", "k")}
    expect(offline, "inputs.nfs", "pass", V4_CFG_RWX_FILESTORE_ENDPOINT="nfs", **jump)


def trusting(site, ca):
    return {"V4_CFG_TLS_TRUSTED_CA_CERTS": str(Path(site.write("../cas/ca.pem", ca.certificate_pem)).parent)}


def test_own_certificate(offline, tmp_path):
    ca = pki.issue("ca")
    cert, key = map(str, pki.issue("v", ca, ["*.example.com"]).save(tmp_path / "own"))
    offline.variables |= {
        "V4_CFG_TLS_CERT": cert,
        "V4_CFG_TLS_KEY": key,
        "V4_CFG_INGRESS_FQDN": "viya.example.com",
        **trusting(offline, ca),
    }
    expect(offline, "inputs.certificate", "pass", today=datetime.date.today() - datetime.timedelta(60))
    expect(offline, "inputs.certificate", "fail", "expired", today=datetime.date.today() + datetime.timedelta(60))
    expect(offline, "inputs.certificate", "fail", "not for a.b.example.com", V4_CFG_INGRESS_FQDN="a.b.example.com")
    expect(offline, "inputs.certificate", "fail", "is not the key of", V4_CFG_TLS_KEY=str(ca.save(tmp_path / "ca")[1]))
    expect(offline, "inputs.trusted_cas", "pass")
    offline.write("../cas/oops.key", ca.key_pem)
    expect(offline, "inputs.trusted_cas", "fail", "oops.key")


def test_mirror(offline):
    held = {f"/v2/sas/{image.replace(':', '/manifests/')}" for image in viya_order.IMAGES.values()}

    class Mirror(QuietHandler):
        def do_GET(self):
            self.answer(200, {"token": "t"} if self.headers.get("Authorization") == "Basic bWU6cHc=" else {})

        def do_HEAD(self):
            known = self.headers.get("Authorization") == "Bearer t"
            self.answer(
                (200 if self.path in held else 404) if known else 401,
                b"",
                {"WWW-Authenticate": f'Bearer realm="{server.url}/token",service="m"'},
            )

    with Server(Mirror) as server:
        offline.variables |= {"V4_CFG_CR_URL": f"{server.url}/sas", "V4_CFG_CR_USER": "me", "V4_CFG_CR_PASSWORD": "pw"}
        expect(offline, "inputs.mirror", "pass")
        expect(offline, "inputs.mirror", "fail", "refuses the login", V4_CFG_CR_PASSWORD="wrong")
        held.pop()
        expect(offline, "inputs.mirror", "fail", "lacks 1 of the 2 images")
    expect(offline, "inputs.mirror", "warn", "could not be asked from this host")
    expect(offline, "inputs.warehouse", "warn", "not enough for the operator")
    expect(offline, "inputs.warehouse", "pass", V4_CFG_REPOSITORY_WAREHOUSE="https://warehouse.example.com")


def test_mirrors_login_goes_to_no_other_host_without_tls(offline):
    logins = []

    class Mirror(QuietHandler):
        def do_GET(self):
            logins.append(self.headers.get("Authorization"))
            self.answer(200, {"token": "t"})

        def do_HEAD(self):
            other_host = f"{server.url}@localhost:{server.socket.getsockname()[1]}"  # it begins as the mirror does
            self.answer(401, b"", {"WWW-Authenticate": f'Bearer realm="{other_host}/token"'})

    with Server(Mirror) as server:
        offline.variables |= {"V4_CFG_CR_URL": f"{server.url}/sas", "V4_CFG_CR_USER": "me", "V4_CFG_CR_PASSWORD": "pw"}
        expect(offline, "inputs.mirror", "fail", "refuses the login")
    assert logins == []


def test_live_probes_on_the_real_kubelet(real, tmp_path, programs):
    """10.244.0.1 is the test cluster's own node, inside its network namespace."""
    site = ViyaSite(tmp_path, programs, real)
    (real.cluster.folder / real.name).mkdir()
    (real.cluster.folder / real.name).chmod(0o777)
    spec = {"storageClassName": real.name, "accessModes": ["ReadWriteMany"], "capacity": {"storage": "1Gi"}}
    real.apply(
        o.storage_class(real.name),
        o.obj(
            "v1",
            "PersistentVolume",
            real.name,
            spec={**spec, "hostPath": {"path": str(real.cluster.folder / real.name)}},
        ),
    ).ok()
    site.variables |= {"preflight_probes": True, "V4_CFG_STORAGECLASS": real.name, "preflight_skip": ["inputs"]}

    def levels(port, **more):
        address = f"https://10.244.0.1:{port}"
        servers = {"default": {**EXTERNAL, "fqdn": "10.244.0.1", "server_port": port}}
        report = site.examine(
            V4_CFG_CR_URL=address, V4_CFG_REPOSITORY_WAREHOUSE=address, V4_CFG_POSTGRES_SERVERS=servers, **more
        )
        assert real.names("pods") == real.names("persistentvolumeclaims") == []
        return {f.id[7:]: f.level.value for f in report.findings if f.id.startswith("probes")}

    assert levels(6443) == dict.fromkeys(("claim", "registry", "warehouse", "database"), "pass")
    failing = levels(9, preflight_probe_timeout=12, V4_CFG_RWX_FILESTORE_ENDPOINT="10.244.0.1")
    assert failing == {"claim": "fail", "nfs": "fail", "registry": "warn", "warehouse": "fail", "database": "fail"}


def test_the_pages_chart_is_of_the_planned_version(site, tmp_path):
    site.examine(preflight_kubernetes_version="1.36").deliver(str(tmp_path))
    html = (tmp_path / "preflight.html").read_text()
    assert (">1.36</text>" in html, 'fill="#b3261e"' in html, 'fill="#1d6f42"' in html) == (True, True, False)


def test_reports_escape_all_text(offline, tmp_path):
    report = offline.examine(V4_CFG_TLS_MODE="<script>alert(1)</script", V4_CFG_INGRESS_FQDN="<img src=x onerror=a()")
    table = report.deliver(str(tmp_path))["table"]
    html = (tmp_path / "preflight.html").read_text()
    assert ("<img" in html, "&lt;img" in html, "<svg" in html, "http" in html.replace("http-equiv", "")) == (
        False,
        True,
        True,
        False,
    )
    assert json.loads((tmp_path / "preflight.json").read_text())["findings"][0]["level"] == "fail"
    assert table.startswith("FAIL")


def test_the_default_class_and_the_retired_controller(site):
    expect(site, "versions.ingress_nginx", "warn", "no fixes since March 2026")
    expect(site, "versions.ingress_nginx", "skip", V4_CFG_INGRESS_TYPE="contour")
    expect(site, "cluster.default_storage_class", "skip", V4_CFG_ELASTICSEARCH_ENABLE=False)
    site.space.create("storageclasses", o.storage_class("gp2"))
    level, message = site.verdict("cluster.default_storage_class")
    assert level == "warn"
    site.components = ["baseline", "viya"]
    expect(site, "cluster.default_storage_class", "pass", "gp3", PROVIDER="aws", EBS_CSI_DRIVER_ACCOUNT="role")
    site.space.kubectl(*message.partition("kubectl ")[2].replace("NAME", "gp2").split())
    expect(site, "cluster.default_storage_class", "pass", "gp2")


def test_a_new_site_is_told_where_viya4_deployment_would_differ(site):
    site.components = ["baseline", "viya"]
    site.variables |= {"V4_CFG_RWX_FILESTORE_ENDPOINT": "localhost", "V4_CFG_CAS_ENABLE_LOADBALANCER": True}
    expect(site, "cluster.live_classes", "pass")
    expect(site, "cluster.live_classes", "warn", "gets the share /srv/pvs", V4_CFG_RWX_FILESTORE_PATH="/srv")
    private = {"PROVIDER": "gcp", "V4_CFG_INGRESS_MODE": "private"}
    expect(site, "cluster.viya_load_balancers", "warn", "gets an internal load balancer", **private)
    expect(site, "cluster.viya_load_balancers", "pass", **private, viya_load_balancer_mode="private")


def test_planned_kubernetes_is_judged_but_lets_no_install_pass(site):
    level, said = site.verdict("versions.server", preflight_kubernetes_version="1.40")
    assert (level, "the planned version is 1.40" in said) == ("fail", True)
    site.order(version="2023.03").variables["preflight_kubernetes_version"] = "1.25"
    assert (site.verdict("versions.server")[0], site.verdict("versions.kubelets")[0]) == ("pass", "skip")
    assert "versions.server" in [f["id"] for f in site.perform(before_install).findings if f["level"] == "fail"]
