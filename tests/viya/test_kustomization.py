"""Every overlay, asserted on what the real kustomize builds from the stand-in assets."""

import base64
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._base.errors import ConvoyError
from ansible_collections.convoy.k8s.plugins.module_utils._base.yaml_reader import read_documents
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya import generated, kustomization, order
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.recipe import Recipe
from support import objects as o
from support import viya_order
from support.viya_site import EXTERNAL


class Built:
    def __init__(self, site, frozen=None, **short_names):
        settings = site.settings(
            **{
                (k if k.startswith(("V4", "PROVIDER", "LOAD", "viya")) else f"V4_CFG_{k}"): v
                for k, v in short_names.items()
            }
        )
        assert [f for f in settings.findings if f.level.value == "fail"] == []
        recipe = Recipe(settings, order.find_assets(settings), "a.b.c", frozen or {})
        self.composed = kustomization.compose(recipe)
        self.objects = [d.value for d in read_documents(kustomization.build_viya(recipe, self.composed), "built")]
        self.lists = read_documents(self.composed.files["kustomization.yaml"].decode(), "k")[0].value

    def __call__(self, kind, name):
        """The object, whatever hash its name has; or None."""
        return next(
            (
                x
                for x in self.objects
                if x["kind"] == kind and re.fullmatch(rf"{name}(-[a-z0-9]{{10}})?", x["metadata"]["name"])
            ),
            None,
        )

    def secret(self, name):
        return {key: base64.b64decode(value).decode() for key, value in self("Secret", name)["data"].items()}

    def has(self, *paths):
        return [
            bool(
                self("ConfigMap", viya_order.mark(path)) or viya_order.mark(path) in self("ConfigMap", "marks")["data"]
            )
            for path in paths
        ]

    def pod(self, kind, name):
        return self(kind, name)["spec"]["template"]["spec"]


def test_defaults(offline):
    built = Built(offline)
    assert built.secret("sas-license") == {"SAS_LICENSE": "a.b.c"}
    assert built("ConfigMap", "sas-shared-config")["data"] == {
        "SHIPPED": "1",
        "SAS_SERVICES_URL": "https://localhost:443",
    }
    assert (
        built("ConfigMap", "ingress-input")["data"]["INGRESS_HOST"]
        == built.secret("sas-consul-config")["INGRESS_HOST"]
        == "localhost"
    )
    assert "assword" not in built.secret("sas-consul-config")["SITEDEFAULT_CONF"]
    assert built("ConfigMap", "sas-certframe-user-config")["data"]["SAS_CERTIFICATE_DURATION"] == "730"
    assert built.pod("Job", "sas-create-openssl-ingress-certificate")["containers"][0]["image"] == "busybox:1"
    assert built("CASDeployment", "default")["spec"].keys() == {"controllerTemplate", "autoRestart"}
    assert built("PersistentVolumeClaim", "sas-common-files")["spec"]["storageClassName"] == "sas"
    assert built("Deployment", "sas-logon")["metadata"]["namespace"] == "viya"
    present = (
        "OpenDistroCluster sas-opendistro",
        "ClusterRole sas-workload-orchestrator",
        "ConfigMap sas-deployment-buildinfo",
        "DataServer sas-platform-postgres",
    )
    assert all(built(*name.split()) for name in present)
    assert all(
        built.has(
            *(
                "overlays/update-checker",
                "overlays/cas-server/auto-resources",
                "overlays/cas-server/auto-resources/remove-resources",
            ),
            *(
                "overlays/crunchydata/postgres-operator",
                "overlays/network/networking.k8s.io",
                "overlays/sas-workload-orchestrator-server/cluster-role",
            ),
            *(
                "overlays/internal-elasticsearch/sysctl-transformer",
                "overlays/internal-elasticsearch/internal-elasticsearch-transformer",
            ),
        )
    )
    assert built.composed.files == Built(offline).composed.files


@pytest.mark.parametrize(
    ("kind", "mode", "core", "network"),
    [
        (
            "ingress",
            "full-stack",
            "base/full-stack-tls",
            "networking.k8s.io/ingress/nginx.ingress.kubernetes.io/full-stack-tls",
        ),
        ("contour", "front-door", "base/front-door-tls", "projectcontour.io/httpproxy/front-door-tls"),
        ("route", "ingress-only", "ingress-only-tls", "route.openshift.io/route/front-door-tls"),
    ],
)
def test_tls_modes_with_cert_manager(offline, kind, mode, core, network):
    built = Built(
        offline,
        INGRESS_TYPE=kind,
        TLS_MODE=mode,
        TLS_GENERATOR="cert-manager",
        CONNECT_FQDN="c.example.com",
        TLS_ADDITIONAL_SAN_DNS="a b",
    )
    issuer = (
        "overlays/cert-manager-issuer",
        "overlays/cert-manager-provided-ingress-certificate/ingress-annotation-transformer",
    )
    assert all(
        built.has(
            f"components/security/core/{core}",
            f"components/security/network/{network}",
            f"overlays/network/{network.split('/')[0]}",
            *issuer,
        )
    )
    data = built("ConfigMap", "sas-certframe-user-config")["data"]
    assert (data["SAS_CERTIFICATE_DURATION"], data["SAS_CERTIFICATE_ADDITIONAL_SAN_DNS"]) == (
        "17531h",
        "a b c.example.com",
    )
    assert not built("Job", "sas-create-openssl-ingress-certificate")


def test_own_certificates(offline):
    folder = offline.write("../cas/b.pem", "second").removesuffix("/b.pem")
    offline.write("../cas/a.pem", "first")
    built = Built(
        offline,
        TLS_CERT=offline.write("../c", "cert"),
        TLS_KEY=offline.write("../k", "key"),
        TLS_TRUSTED_CA_CERTS=folder,
    )
    assert built.secret("sas-ingress-certificate") == {"tls.crt": "cert", "tls.key": "key"}
    assert built("ConfigMap", "sas-customer-provided-ca-certificates")["data"] == {
        "SHIPPED": "1",
        "cacerts1.pem": "first",
        "cacerts2.pem": "second",
    }
    plain = Built(offline, TLS_MODE="disabled", TLS_TRUSTED_CA_CERTS=folder)
    assert plain.has(
        "components/security/core/base/truststores-only", "components/security/core/base/front-door-tls"
    ) == [True, False]
    assert plain("ConfigMap", "sas-shared-config")["data"]["SAS_SERVICES_URL"] == "http://localhost:80"


def test_mirror_with_a_login(offline):
    built = Built(offline, CR_URL="https://mirror.example.com/sas/", CR_USER="me", CR_PASSWORD='a"b\\c')
    assert built.pod("Deployment", "sas-logon")["containers"][0]["image"] == "mirror.example.com/sas/busybox:1"
    assert built("ConfigMap", "input")["data"]["IMAGE_REGISTRY"] == "mirror.example.com/sas"
    assert (
        json.loads(built.secret("sas-image-pull-secrets")[".dockerconfigjson"])["auths"][
            "https://mirror.example.com/sas/"
        ]["password"]
        == 'a"b\\c'
    )


def test_cas_and_exposed_services(offline):
    switches = (
        "CAS_ENABLE_BACKUP_CONTROLLER",
        "CAS_ENABLE_LOADBALANCER",
        "CONNECT_ENABLE_LOADBALANCER",
        "CONSUL_ENABLE_LOADBALANCER",
    )
    built = Built(
        offline,
        **dict.fromkeys(switches, True),
        CAS_RAM="32Gi",
        CAS_CORES=4,
        CAS_WORKER_COUNT=3,
        ENABLE_CAS=False,
        SSSD=offline.write("../sssd", "[sssd]"),
        PROVIDER="azure",
        INGRESS_MODE="private",
        LOADBALANCER_SOURCE_RANGES=["10.0.0.0/8"],
        viya_method="apply",
        RWX_FILESTORE_ENDPOINT="nfs.example.com",
    )
    cas = built("CASDeployment", "default")["spec"]
    assert [
        cas.get(key) for key in ("backupControllers", "workers", "shutdown", "publishBinaryService", "autoRestart")
    ] == [1, 3, True, True, None]
    pod = cas["controllerTemplate"]["spec"]
    size = {"cpu": "4", "memory": "32Gi"}
    assert pod["containers"][0]["resources"] == {"limits": size, "requests": size}
    assert [mount["mountPath"] for mount in pod["containers"][0]["volumeMounts"]] == [
        "/cas/cas-admin",
        "/mnt/viya-share/data",
        "/export/viya/homes",
    ]
    assert (pod["containers"][3]["volumeMounts"][0]["mountPath"], built.secret("sas-sssd-config")) == (
        "/sssd",
        {"SSSD_CONF": "[sssd]"},
    )
    assert built.has("overlays/cas-server/auto-resources") == [False]
    for service in (
        cas["serviceTemplate"],
        built("Service", "consul-ui"),
        built("Service", "sas-connect-spawner-loadbalancer"),
    ):
        assert service["spec"]["loadBalancerSourceRanges"] == ["10.0.0.0/8"]
        assert service["metadata"]["annotations"] == {"service.beta.kubernetes.io/azure-load-balancer-internal": "true"}
    assert built("ConfigMap", "sas-shared-config")["data"]["CONSUL_OPTIONS"] == "-client 0.0.0.0 -ui"
    launcher = built("PodTemplate", "sas-compute-job-config")
    assert launcher["metadata"]["annotations"]["launcher.sas.com/nfs-server"] == "nfs.example.com"
    assert launcher["template"]["spec"]["volumes"][0]["nfs"] == {
        "server": "nfs.example.com",
        "path": "/export/viya/data",
    }


def test_embedded_ldap(offline):
    built = Built(offline, EMBEDDED_LDAP_ENABLE=True)
    assert (
        "uniqueMember: uid=viya_admin,ou=people,dc=example,dc=com"
        in built("ConfigMap", "openldap-bootstrap-config")["data"]["LDAP_USERS_CONF"]
    )
    assert (built.pod("Deployment", "openldap")["imagePullSecrets"], bool(built("Service", "ldap-svc"))) == ([], True)
    assert "sas.logon.initial.password: Password123" in built.secret("sas-consul-config")["SITEDEFAULT_CONF"]


def test_internal_postgres_keeps_its_recorded_storage(offline):
    servers = {"default": {"internal": True, "postgres_pvc_storage_size": "10Gi"}, "cds-postgres": {"internal": True}}
    built = Built(offline, {"default-postgres-storage-class": "old"}, POSTGRES_SERVERS=servers, PROVIDER="aws")
    expected = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "10Gi"}},
        "storageClassName": "old",
    }
    assert (
        built("PostgresCluster", "sas-crunchy-platform-postgres")["spec"]["instances"][0]["dataVolumeClaimSpec"]
        == expected
    )
    repo = built("PostgresCluster", "sas-crunchy-cds-postgres")["spec"]["backups"]["pgbackrest"]["repos"][0]
    assert (repo["volume"]["volumeClaimSpec"]["storageClassName"], "keeps old" in built.composed.warnings[0]) == (
        "gp3-vol-pg",
        True,
    )
    claims = [
        built("StatefulSet", f"sas-{name}-server")["spec"]["volumeClaimTemplates"][0]["spec"]
        for name in ("rabbitmq", "consul")
    ]
    assert [(c["storageClassName"], c["resources"]["requests"]["storage"]) for c in claims] == [
        ("gp3-vol-mq", "4Gi"),
        ("sas", "1Gi"),
    ]
    with pytest.raises(ConvoyError, match="need sas-bases/overlays/postgres/other"):
        Built(offline, POSTGRES_SERVERS={**servers, "other": {"internal": True}})


def test_external_postgres_cloud_sql_and_zones(offline):
    proxied = {**EXTERNAL, "service_account": "sql@p.iam", "connection_name": "p:r:i", "server_port": 5433}
    servers = {"default": proxied, "cds-postgres": EXTERNAL, "extra": EXTERNAL}
    built = Built(
        offline,
        POSTGRES_SERVERS=servers,
        PROVIDER="gcp",
        PROVIDER_ACCOUNT="p",
        MULTI_ZONE_ENABLED=True,
        HA_ENABLED=True,
        STATEFUL_NODEPOOL_RESTRICTION=True,
    )
    server = built("DataServer", "sas-platform-postgres")["spec"]
    assert (server["registrations"], server["databases"], server["ssl"]) == (
        [{"host": "sql-proxy-default", "port": 5433}],
        [{"name": "SharedServices"}],
        True,
    )
    assert (
        server["users"][0]["credentials"]["input"]["secretRef"]["name"]
        == built("Secret", "default-platform-postgres-user")["metadata"]["name"]
    )
    assert built.secret("cds-postgres-platform-postgres-user")["password"] == EXTERNAL["password"]
    assert built("Secret", "extra-platform-postgres-user")["stringData"]["password"] == EXTERNAL["password"]
    assert built("DataServer", "extra-platform-postgres")["spec"]["databases"] == [{"name": "extra"}]
    assert built("Service", "sql-proxy-default")["spec"]["ports"][0]["port"] == 5433
    assert built.has(
        "overlays/postgres/external-postgres/gcp-tls-transformer",
        "overlays/scaling/ha/enable-ha-transformer",
        "overlays/crunchydata/postgres-operator",
    ) == [True, True, False]
    for name in (
        "rabbitmq-server",
        "consul-server",
        "redis-server",
        "workload-orchestrator",
        "data-agent-server-colocated",
    ):
        assert (
            built.pod("StatefulSet", f"sas-{name}")["topologySpreadConstraints"][0]["whenUnsatisfiable"]
            == "DoNotSchedule"
        )
    search = built("OpenDistroCluster", "sas-opendistro")["spec"]
    assert (len(search["nodes"]), len(search["template"]["spec"]["affinity"]["nodeAffinity"])) == (2, 2)
    assert generated.ZONE in json.dumps(built.pod("Deployment", "sas-logon")["affinity"])


def test_minimal_without_search_and_orchestrator_on_a_schedule(offline):
    built = Built(
        offline,
        CLUSTER_NODE_POOL_MODE="minimal",
        ELASTICSEARCH_ENABLE=False,
        V4_WORKLOAD_ORCHESTRATOR_ENABLED=False,
        VIYA_STOP_SCHEDULE="*/5 * * * *",
    )
    disable = "overlays/sas-workload-orchestrator/enable-disable/sas-workload-orchestrator-disable-patch-transformer"
    assert all(
        built.has("overlays/cas-server/require-cas-label", "overlays/scaling/single-replica/transformer", disable)
    )
    assert [built("OpenDistroCluster", "sas-opendistro"), built("ClusterRole", "sas-workload-orchestrator")] == [
        None
    ] * 2
    jobs = [built("CronJob", f"sas-{verb}-all")["spec"] for verb in ("stop", "start")]
    assert [(job["schedule"], job["suspend"]) for job in jobs] == [("*/5 * * * *", False), ("0 7 * * 1-5", True)]


def transformer(path, value="x"):
    operations = [{"op": "add", "path": path, "value": value}]
    return o.obj(
        "builtin",
        "PatchTransformer",
        "mine",
        target={"kind": "Deployment", "name": "sas-logon"},
        patch=json.dumps(operations),
    )


def test_each_of_the_users_files_is_used_or_reported(offline):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "resources": ["c.yaml"]}
    patched = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": ["r.yaml"],
        "patches": [{"path": "p.yaml"}],
    }
    for path, content in {
        "a/deep/t.yaml": json.dumps(transformer("/spec/replicas", 5)).encode("utf-16"),
        "a/g.yaml": o.obj("builtin", "ConfigMapGenerator", "generated", files=["site-config/a/input.txt"]),
        "a/input.txt": "text",
        "a/inject-sas-bases-overlays.yaml": {
            "resources": ["sas-bases/overlays/extra-product"],
            "components": ["sas-bases/components/security/core/base/truststores-only"],
        },
        "b/kustomization.yaml": component,
        "b/c.yaml": o.config_map("of-component"),
        "c/kustomization.yaml": patched,
        "c/r.yaml": o.config_map("of-base"),
        "c/p.yaml": o.config_map("of-base", key="patched"),
        **dict.fromkeys(("top.yaml", "a/backup.yaml.txt", "b/forgotten.yaml"), o.config_map("lost")),
        "a/values.yaml": {"just": "data"},
    }.items():
        offline.write(f"site-config/{path}", content)
    built = Built(offline)
    assert (built("Deployment", "sas-logon")["spec"]["replicas"], built("ConfigMap", "of-base")["data"]) == (
        5,
        {"key": "patched"},
    )
    assert all(
        [
            built("ConfigMap", "generated"),
            built("ConfigMap", "of-component"),
            *built.has("overlays/extra-product", "components/security/core/base/truststores-only"),
        ]
    )
    assert sorted(w.split()[0][12:] for w in built.composed.warnings) == [
        "a/backup.yaml.txt",
        "a/values.yaml",
        "b/forgotten.yaml",
        "top.yaml",
    ]
    order_of = built.lists["transformers"].index
    assert (
        order_of("site-config/vdm/transformers/sas-storageclass.yaml")
        < order_of("site-config/a/deep/t.yaml")
        < order_of("sas-bases/overlays/required/transformers.yaml")
    )


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("t.yaml", transformer("/spec/missing/0/volumeMounts/-"), "doc is missing path"),
        ("inject-sas-bases-overlays.yaml", {"resource": []}, "Did you mean resources"),
        ("inject-sas-bases-overlays.yaml", {"resources": ["sas-bases/overlays/nope"]}, "not in the assets"),
        ("t.yaml", "a: b: c", "site-config/a/t.yaml, line 1"),
        (
            "g.yaml",
            o.obj("builtin", "SecretGenerator", "s", literals=["hunter2-without-a-key"]),
            "Building Viya's kustomization failed",
        ),
    ],
)
def test_mistakes_in_site_config(offline, path, content, expected):
    offline.write(f"site-config/a/{path}", content)
    with pytest.raises(ConvoyError, match=expected) as refusal:
        Built(offline)
    assert "hunter2" not in str(refusal.value)


@given(st.lists(st.text("ab-", min_size=1), min_size=1, max_size=3), st.text("ab-", min_size=1))
def test_pattern_for_all_other_names(names, name):
    assert bool(re.fullmatch(generated.all_but(tuple(names)), name)) == (name not in names)
