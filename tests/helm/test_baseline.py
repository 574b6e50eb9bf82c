"""The baseline's values as a table, and its steps with the real Helm and stand-in charts on the simulated node."""

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._base import paths
from ansible_collections.convoy.k8s.plugins.module_utils._translate.helm import helm_batch
from ansible_collections.convoy.k8s.plugins.module_utils._translate.specs import HELM_SPEC
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline import removal, steps
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.charts import CERT_MANAGER
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.facts import BaselineFacts
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.plan import plan_for
from ansible_collections.convoy.k8s.plugins.plugin_utils._baseline.storage_classes import own_classes
from ansible_collections.convoy.k8s.plugins.plugin_utils._settings.reader import Sources, read_settings
from support import charts, tasks
from support import objects as o
from support.viya_site import ViyaSite

LB = "service.beta.kubernetes.io/"
AWS = {
    "PROVIDER": "aws",
    "CLUSTER_NAME": "c",
    "EBS_CSI_DRIVER_ACCOUNT": "ebs-role",
    "CLUSTER_AUTOSCALER_ACCOUNT": "ca-role",
}
NGINX, PRIVATE, ZONED = (
    {"V4_CFG_INGRESS_TYPE": "ingress"},
    {"V4_CFG_INGRESS_MODE": "private"},
    {"V4_CFG_MULTI_ZONE_ENABLED": True},
)
CERTS = {"V4_CFG_TLS_GENERATOR": "cert-manager"}
SHARE, MISSING = "csi-driver-nfs-sas.values.storageClass.", paths.MISSING


def planned(variables, facts):
    settings = read_settings(
        Sources({"HOME": "/nonexistent"}, {"V4_CFG_RWX_FILESTORE_ENDPOINT": "nfs", **variables}), ["baseline"]
    )
    assert settings.findings == ()
    return {
        **{r["name"]: r for r in plan_for(settings, facts).releases},
        **{c["metadata"]["name"]: c for c in own_classes(settings)},
    }


def path(value):
    return {"V4_CFG_RWX_FILESTORE_PATH": value}


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, "csi-driver-nfs-sas contour pg-storage"),
        ({**NGINX, **CERTS, "V4_CFG_MANAGE_STORAGE": False}, "ingress-nginx cert-manager"),
        (AWS, "csi-driver-nfs-sas contour cluster-autoscaler aws-ebs-csi-driver metrics-server gp3"),
        ({"PROVIDER": "aws"}, "csi-driver-nfs-sas contour metrics-server"),
        ({"PROVIDER": "azure"}, "csi-driver-nfs-sas contour managed-csi-premium-v2-mq managed-csi-premium-v2-pg"),
        (
            {"PROVIDER": "gcp", "CREATE_GCP_RABBITMQ_STORAGE_CLASS": False},
            "csi-driver-nfs-sas contour pd-ssd-pg pg-storage",
        ),
        (
            {"baseline_extra_releases": [{"name": "gpu", "chart": "x", "labels": None}]},
            "csi-driver-nfs-sas contour gpu pg-storage",
        ),
    ],
)
def test_components(variables, names):
    assert list(planned(variables, BaselineFacts(34))) == names.split()


@pytest.mark.parametrize(
    ("variables", "where", "value"),
    [
        (
            {**AWS, **PRIVATE, "V4_CFG_AWS_LB_SUBNETS": "s"},
            "contour.values.envoy.service.annotations",
            {f"{LB}aws-load-balancer-{k}": v for k, v in {"type": "nlb", "internal": "true", "subnets": "s"}.items()},
        ),
        (
            {**AWS, **NGINX},
            "ingress-nginx.values.controller.service.annotations",
            {f"{LB}aws-load-balancer-type": "nlb"},
        ),
        (
            {"PROVIDER": "azure"},
            "contour.values.envoy.service.annotations",
            {f"{LB}azure-load-balancer-health-probe-request-path": "/healthz"},
        ),
        (
            {"PROVIDER": "azure", **PRIVATE, **NGINX},
            f"ingress-nginx.values.controller.service.annotations[{LB}azure-load-balancer-internal]",
            "true",
        ),
        (
            {"PROVIDER": "gcp", **PRIVATE},
            "contour.values.envoy.service.annotations",
            {"networking.gke.io/load-balancer-type": "Internal"},
        ),
        ({"PROVIDER": "gcp"}, "contour.values.envoy.service.annotations", {}),
        (PRIVATE, "contour.values.envoy.service", {"annotations": {}, "loadBalancerSourceRanges": ["0.0.0.0/0"]}),
        (
            {"CONTOUR_CONFIG": {"configInline": {"mine": 1}}},
            "contour.values.configInline",
            {"compression": {"algorithm": "disabled"}, "mine": 1},
        ),
        (
            {**NGINX, "V4_CFG_CADENCE_VERSION": "2024.09"},
            "ingress-nginx.values.controller.config.strict-validate-path-type",
            "false",
        ),
        (
            {**NGINX, "V4_CFG_CADENCE_VERSION": "2025.03"},
            "ingress-nginx.values.controller.config.strict-validate-path-type",
            MISSING,
        ),
        (
            {**NGINX, "INGRESS_NGINX_CHART_VERSION": "4.11.8"},
            "ingress-nginx.values.controller.config.annotations-risk-level",
            MISSING,
        ),
        ({}, f"{SHARE}parameters.share", "/pvs"),
        (path("/srv/nfs"), "pg-storage.parameters.share", "/srv/nfs/pvs"),
        ({"PROVIDER": "azure"}, f"{SHARE}parameters.share", "/export/pvs"),
        ({"PROVIDER": "gcp", **path("/volumes")}, f"{SHARE}parameters.share", "/volumes/pvs"),
        (
            {"PROVIDER": "gcp", **path("/a-export")},
            f"{SHARE}parameters.subDir",
            "${pvc.metadata.namespace}/${pvc.metadata.name}/${pv.metadata.name}",
        ),
        ({**AWS, "STORAGE_TYPE_BACKEND": "ontap"}, f"{SHARE}parameters.share", "/ontap"),
        (
            {"PROVIDER": "azure", "STORAGE_TYPE_BACKEND": "netapp", "NETAPP_VOLUME_PATH": "x", **path("/v")},
            f"{SHARE}parameters.share",
            "/v",
        ),
        ({**AWS, "STORAGE_TYPE_BACKEND": "efs", **path("/")}, f"{SHARE}mountOptions[0]", "noresvport"),
        (
            AWS,
            "aws-ebs-csi-driver.values.storageClasses[name=gp3-vol-pg].parameters",
            {"type": "gp3", "fstype": "ext4", "iops": "5000", "throughput": "400"},
        ),
        (AWS, "cluster-autoscaler.values.autoDiscovery.clusterName", "c"),
        (
            {"PROVIDER": "azure", "AZURE_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY": "Retain"},
            "managed-csi-premium-v2-pg.reclaimPolicy",
            "Retain",
        ),
        (ZONED, "contour.values.contour.replicaCount", 3),
        ({**ZONED, "V4_CFG_MULTI_ZONE_CONTOUR_ENABLED": False}, "contour.values.contour.replicaCount", MISSING),
        (
            {**ZONED, **CERTS, "V4_CFG_MULTI_ZONE_TOOL_REPLICAS": {"cert-manager": 5}},
            "cert-manager.values.webhook.replicaCount",
            5,
        ),
        (
            {**ZONED, **AWS},
            "metrics-server.values.topologySpreadConstraints[0].labelSelector.matchLabels",
            {"app.kubernetes.io/instance": "metrics-server"},
        ),
        ({"baseline_mirror": "m.example.com/v"}, "contour.repo", "oci://m.example.com/v/charts"),
        ({"baseline_mirror": "m.example.com/v"}, "contour.values.envoy.image.registry", "m.example.com/v/docker.io"),
    ],
)
def test_values(variables, where, value):
    assert paths.get(planned(variables, BaselineFacts(34, zones=3)), paths.parse(where)) == value


@pytest.mark.parametrize(
    ("facts", "cadence", "versions"),
    [
        (BaselineFacts(34), "2026.03", ("4.15.0", "1.21.0", "9.53.0")),
        (BaselineFacts(31), "2025.03", ("4.12.8", "1.19.6", "9.44.0")),
        (BaselineFacts(27), "2023.10", ("4.11.8", "1.16.5", "9.33.0")),
        (BaselineFacts(31, installed={CERT_MANAGER: "v1.21.1"}), "2025.09", ("4.15.0", "v1.21.1", "9.44.0")),
    ],
)
def test_default_versions_fit_and_never_downgrade(facts, cadence, versions):
    plan = planned({**AWS, **NGINX, **CERTS, "V4_CFG_CADENCE_VERSION": cadence}, facts)
    assert tuple(plan[name]["version"] for name in ("ingress-nginx", "cert-manager", "cluster-autoscaler")) == versions


def test_install_and_uninstall_beside_what_others_installed(space, tmp_path, programs):
    site = ViyaSite(tmp_path, programs, space)
    with charts.repository() as repo:
        site.components = ["baseline"]
        site.variables |= {f"{prefix}_CHART_URL": repo.url for prefix in ("INGRESS_NGINX", "CERT_MANAGER")}
        site.variables |= {
            **CERTS,
            "KUBECONFIG": str(space.cluster.kubeconfig),
            "PROVIDER": "aws",
            "METRICS_SERVER_ENABLED": False,
            "EBS_CSI_DRIVER_ENABLED": False,
        }
        usual = {"repo": repo.url, "create_namespace": True}
        upstreams = {
            **usual,
            "name": "ingress-nginx",
            "version": "4.16.0",
            "values": {"controller": {"config": {"hide-headers": "Server"}}},
        }
        earlier = [
            {"chart": row["name"], "namespace": row["name"], **row}
            for row in (upstreams, {**usual, "name": "cert-manager"})
        ]
        tasks.call(
            helm_batch, HELM_SPEC, {"releases": earlier, "kubeconfig": str(space.cluster.kubeconfig)}, site.env
        ).ok()
        gp2 = o.storage_class("gp2")
        gp2["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
        space.create("storageclasses", gp2)

        assert site.perform(steps.INSTALL, check=True).ok().changed
        assert space.names("storageclasses") == ["gp2"]
        first = site.perform(steps.INSTALL).ok()
        assert "cert-manager/cert-manager is left as it is" in " ".join(first.warnings)
        assert not site.perform(steps.INSTALL).ok().changed
        edited = {"data": {"random": "edited"}}
        space.api.patch(
            "/api/v1/namespaces/ingress-nginx/configmaps/ingress-nginx?fieldManager=someone", edited, "merge"
        )
        assert "baseline_drift: correct" in site.perform(steps.INSTALL, baseline_drift="fail").error()
        assert [site.perform(steps.INSTALL).ok().changed for _ in range(2)] == [True, False]
    assert list(space.get("storageclasses", "gp2")["metadata"]["annotations"].values()) == ["false"]
    space.create("configmaps", o.config_map("m", {"labels": {"orchestration.sas.com/lifecycle": "metadata"}}))
    assert f"the Viya in {space.name} depends on it" in site.perform(removal.uninstall).error()
    space.delete("configmaps", "m")
    space.api.call("POST", "/api/v1/namespaces/ingress-nginx/secrets", o.secret("wildcard", key="k"))
    assert [site.perform(removal.uninstall).ok().changed for _ in range(2)] == [True, False]
    assert space.api.get("/api/v1/namespaces/ingress-nginx/secrets/wildcard")
    releases = space.kubectl("get", "secrets", "--all-namespaces", "-l=owner=helm", "-o=name")
    assert releases.split() == ["secret/sh.helm.release.v1.cert-manager.v1"]
    assert [list(c["metadata"]["annotations"].values()) for c in space.list("storageclasses")] == [["true"]]


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"baseline_extra_releases": [{"name": "a", "chart": "a", "state": "Absent"}]}, "one of: present, absent"),
        ({"baseline_extra_releases": [{"name": "a", "chart": "a", "labels": ["x"]}]}, "labels"),
        ({"baseline_extra_releases": [{"name": "a", "chart": "a", "create_namespace": "maybe"}]}, "create_namespace"),
        ({"baseline_extra_releases": [{"name": "a", "chrat": "a"}]}, "chrat"),
        ({"baseline_extra_releases": ["a"]}, "dict"),
        ({"baseline_wait_rules": [{"ready": "status.ok"}]}, "required arguments: kind"),
    ],
)
def test_users_rows_are_validated_as_by_the_module_before_any_request(space, tmp_path, variables, said):
    site = ViyaSite(tmp_path, {}, space)
    message = site.perform(steps.INSTALL, **variables).error()
    assert (message.split()[0], said in message, space.gateway.requests) == (*variables, True, [])
    site.components = ["baseline"]
    assert site.verdict("inputs.extra_releases", **variables)[0] == "fail"


def test_the_ingress_controller_is_left_to_someone_else(space, tmp_path, programs):
    site = ViyaSite(tmp_path, programs, space)
    site.components = ["baseline"]
    site.variables |= {"KUBECONFIG": str(space.cluster.kubeconfig), "V4_CFG_MANAGE_STORAGE": False}
    site.variables |= {f"{prefix}_CHART_URL": "http://127.0.0.1:1" for prefix in ("INGRESS_NGINX", "CONTOUR")}
    assert not site.perform(steps.INSTALL, baseline_ingress_controller=False).ok().changed
    site.components = ["baseline", "viya"]
    assert site.verdict("cluster.ingress_class", baseline_ingress_controller=False)[0] == "fail"

    theirs = o.deployment("edge")
    theirs["metadata"]["labels"] = {"app.kubernetes.io/name": "contour"}
    space.apply(
        theirs, o.obj("networking.k8s.io/v1", "IngressClass", "nginx", spec={"controller": "k8s.io/ingress-nginx"})
    ).ok()
    for kind in ("ingress", "contour"):
        result = site.perform(steps.INSTALL, V4_CFG_INGRESS_TYPE=kind).ok()
        assert (result.changed, "serves Viya's routes" in result.warnings[0]) == (False, True)
    assert "127.0.0.1:1" in site.perform(steps.INSTALL, baseline_ingress_controller=True).error()
