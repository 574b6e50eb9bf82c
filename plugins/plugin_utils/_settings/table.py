"""Every variable that the roles read: viya4-deployment's, and ours. docs/reference/variables.md is made from this."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

Values = Mapping[str, Any]
When = Callable[[Values], object]
BASELINE, VIYA, BOTH = ("baseline",), ("viya",), ("baseline", "viya")
SERVERS = "V4_CFG_POSTGRES_SERVERS"
AS_GIVEN = "itself"
THE_SITE = ("NAMESPACE", "KUBECONFIG", "kube_context", "CLUSTER_NAME")  # two sources must not disagree on these
_TARGET_ENDINGS = ("_NAMESPACE", "_CHART_VERSION", "_CADENCE_VERSION", "BASE_DIR", "DEPLOY_DIR")
TAGGED_CONTROLLERS = "tagged controllers"  # a key among the values that is no variable


@dataclass(frozen=True)
class Setting:
    name: str
    type: str  # str, path, bool, int, list or dict; version, cidrs and annotations are checked more closely
    default: Any
    about: str
    choices: tuple[str, ...] = ()
    secret: bool = False
    parts: tuple[str, ...] = BOTH  # the roles that read it
    when: When = lambda values: True  # whether they read it, given the other values
    group: str = ""
    otherwise: str = ""  # what a value beyond the choices means: one of them, or AS_GIVEN. If empty, it is refused

    @property
    def is_target(self) -> bool:
        """Whether it chooses the cluster, a place in it, or what is installed there. An empty one is refused."""
        return self.name in (*THE_SITE, "CONFIG", "TFSTATE") or self.name.endswith(_TARGET_ENDINGS)

    @property
    def is_text(self) -> bool:
        return self.type in ("str", "path", "version")


def _row(name: str, kind: str, default: Any, about: str, choices: str = "", secret: bool = False) -> Setting:
    return Setting(name, kind, default, about, tuple(choices.split()), secret)


def _open(row: Setting, otherwise: str = AS_GIVEN) -> Setting:
    return replace(row, otherwise=otherwise)


def _group(title: str, parts: tuple[str, ...], *rows: Setting, when: When = lambda values: True) -> Iterator[Setting]:
    return (replace(row, group=title, parts=parts, when=when) for row in rows)


def downloads(values: Values) -> bool:
    return not all(values[name] for name in ORDER_FILES)


def controllers(values: Values) -> set[str]:
    """The ingress types that the baseline installs a controller for: Viya's, and those that tags add."""
    if values["baseline_ingress_controller"] is False:
        return set()
    return {values["V4_CFG_INGRESS_TYPE"], *values.get(TAGGED_CONTROLLERS, ())}


def _on(provider: str) -> When:
    return lambda values: values["PROVIDER"] == provider


def _chart(prefix: str, what: str, release: str, namespace: str, url: str, chart: str) -> Iterator[Setting]:
    yield _row(f"{prefix}_NAME", "str", release, f"Helm release of {what}")
    yield _row(f"{prefix}_NAMESPACE", "str", namespace, f"The namespace of {what}")
    yield _row(f"{prefix}_CHART_URL", "str", url, f"The chart repository of {what}")
    yield _row(f"{prefix}_CHART_NAME", "str", chart, f"The chart of {what}")
    yield _row(f"{prefix}_CHART_VERSION", "version", None, f"The chart version of {what}; by default one that fits")
    yield _row(f"{prefix}_CONFIG", "dict", {}, f"Helm values for {what}, merged over ours")


def _block_classes(prefix: str, names: tuple[str, str], own: Callable[[str, int], list[Setting]]) -> Iterator[Setting]:
    for user, name, iops in (("RABBITMQ", names[0], 3000), ("CRUNCHY", names[1], 5000)):
        stem = f"{prefix}_{user}_STORAGE_CLASS"
        yield _row(f"{stem}_NAME", "str", name, f"Disk class for {'RabbitMQ' if user == 'RABBITMQ' else 'PostgreSQL'}")
        yield from own(stem, iops)
        if user == "CRUNCHY":
            yield _row(f"{stem}_RECLAIM_POLICY", "str", "Delete", "What becomes of a released disk", "Delete Retain")
        if prefix != "EBS_CSI":
            yield _row(f"CREATE_{stem}", "bool", True, "Whether to create this disk class")
            yield _row(stem, "dict", {}, "Fields to merge over the manifest of this disk class")


ORDER_FILES = {"V4_CFG_DEPLOYMENT_ASSETS": "assets", "V4_CFG_LICENSE": "licence", "V4_CFG_CERTS": "certificates"}
ZONED_SERVICES = ("RABBITMQ", "CONSUL", "REDIS", "OPENDISTRO", "WORKLOAD_ORCHESTRATOR", "DATA_AGENT", "STATELESS")
# Older names for keys of the default PostgreSQL server.
LEGACY_POSTGRES = {
    "V4_CFG_POSTGRES_FQDN": "fqdn",
    "V4_CFG_POSTGRES_ADMIN_LOGIN": "admin",
    "V4_CFG_POSTGRES_PASSWORD": "password",
    "V4_CFG_POSTGRES_PORT": "server_port",
    "V4_CFG_POSTGRES_DATABASE": "database",
    "V4_CFG_POSTGRES_SSL_ENFORCEMENT": "ssl_enforcement_enabled",
    "V4_CFG_POSTGRES_CONNECTION_NAME": "connection_name",
    "V4_CFG_POSTGRES_SERVICE_ACCOUNT": "service_account",
}
_ACCESS_MODES = "ReadWriteOnce ReadWriteMany"


def _volume_keys(volume: str, what: str) -> Iterator[Setting]:
    about = f"of the {what} volume"
    yield _row(f"{volume}_pvc_storage_size", "str", "128Gi", f"Internal: size {about}")
    yield _open(
        _row(f"{volume}_pvc_access_mode", "str", "ReadWriteOnce", f"Internal: access mode {about}", _ACCESS_MODES)
    )
    yield _row(
        f"{volume}_storage_class", "str", None, f"Internal: class {about}; by default V4_CFG_CRUNCHY_STORAGECLASS"
    )


POSTGRES_KEYS = {
    row.name: row
    for row in (
        _row("internal", "bool", None, "In the cluster, or an external server. The same for all servers"),
        _row(
            "database",
            "str",
            None,
            "The database; by default SharedServices, or the server's own name if it is an extra one",
        ),
        _row("fqdn", "str", None, "External: host"),
        _row("server_port", "int", 5432, "External: port"),
        _row("admin", "str", None, "External: user"),
        _row("password", "str", None, "External: password", secret=True),
        _row("ssl_enforcement_enabled", "bool", True, "External: whether to use TLS"),
        _row("connection_name", "str", None, "Cloud SQL: the instance"),
        _row("service_account", "str", None, "Cloud SQL: the proxy's account, which turns the proxy on"),
        _row("server_name", "str", None, "Comes with Terraform's state; not used"),
        *_volume_keys("postgres", "data"),
        *_volume_keys("backrest", "backup"),
    )
}

# viya4-iac-gcp gives these too, and users copy its output into their vars files.
UNUSED_POSTGRES_KEYS = ("server_cert", "server_public_ip")

_ROWS = (
    *_group(
        "The run",
        BOTH,
        _row("CONFIG", "path", None, "The vars file; may be vaulted"),
        _row("TFSTATE", "path", None, "Terraform's state; may be vaulted"),
        _row("KUBECONFIG", "str", None, "The kubeconfig; by default the state's, or else the environment's"),
        _row("BASE_DIR", "path", "~", "Holds the deploy folders"),
        _open(_row("PROVIDER", "str", "custom", "The cloud", "aws azure gcp custom"), "custom"),
        _row(
            "CLUSTER_NAME",
            "str",
            None,
            "The cluster's name, and its folder; by default that of the kubeconfig's cluster",
        ),
        _row("LOADBALANCER_SOURCE_RANGES", "cidrs", [], "Who may reach the load balancers; by default everyone"),
        _row(
            "V4_CFG_CADENCE_NAME", "str", None, "Viya's cadence; by default the assets', or else lts", "lts stable fast"
        ),
        _row("V4_CFG_CADENCE_VERSION", "version", None, "Viya's version, such as 2026.03; by default the assets'"),
        _row(
            "V4_CFG_INGRESS_TYPE",
            "str",
            "contour",
            "What routes requests to Viya; `ingress` is ingress-nginx",
            "contour ingress route istio",
        ),
        _row("V4_CFG_TLS_GENERATOR", "str", "openssl", "What issues certificates", "openssl cert-manager"),
        _row("V4_CFG_MANAGE_STORAGE", "bool", True, "Whether to create storage drivers, classes and shared folders"),
        _row("V4_CFG_RWX_FILESTORE_ENDPOINT", "str", None, "The NFS server"),
        _row("V4_CFG_RWX_FILESTORE_PATH", "str", "/export", "The export on the NFS server"),
        _row("V4_CFG_MULTI_ZONE_ENABLED", "bool", False, "Whether to spread over zones"),
        _row("kube_context", "str", None, "The kubeconfig's context; by default its current one"),
        _row("viya_cadences", "list", [], "Your own rows for the table of releases, as for version_compat"),
    ),
    *_group(
        "Preflight",
        BOTH,
        _row("preflight_waive", "list", [], "Ids of checks whose failure does not stop the play"),
        _row("preflight_skip", "list", [], "Ids of checks that are not run"),
        _row("preflight_kubernetes_version", "version", None, "A planned version to judge, in place of the live one"),
        _row("preflight_probes", "bool", False, "Whether to run the live probes, which create Pods and claims"),
        _row("preflight_probe_image", "str", "busybox:1", "The image of the live probes; it needs busybox's nc"),
        _row("preflight_probe_timeout", "int", 90, "Seconds that the live probes may take"),
        _row("preflight_report_dir", "path", None, "Where to write preflight.json and preflight.html"),
        _row("TFVARS", "path", None, "The tfvars of viya4-iac-aws, for the EKS network checks"),
        _row(
            "eks_cluster_name",
            "str",
            None,
            "An EKS cluster whose network to check; in the preflight, by default CLUSTER_NAME",
        ),
        _row("eks_vpc_id", "str", None, "A VPC to check for EKS, in place of a cluster or TFVARS"),
        _row("eks_subnet_ids", "list", [], "The subnets for nodes in eks_vpc_id"),
        _row("eks_control_plane_subnet_ids", "list", [], "The subnets for the control plane in eks_vpc_id"),
        _row("eks_region", "str", None, "The AWS region of the EKS network checks"),
        _row("eks_egress", "str", "auto", "Overrides what the routes say of the nodes' way out", "auto available none"),
    ),
    *_group(
        "Viya",
        VIYA,
        _row("NAMESPACE", "str", None, "Viya's namespace"),
        _row("DEPLOY", "bool", True, "With false, the files are written and no cluster is touched"),
        _row("DEPLOY_DIR", "path", None, "The deploy folder; by default BASE_DIR/CLUSTER_NAME/NAMESPACE"),
        _row(
            "viya_method",
            "str",
            None,
            "What deploys Viya; by default as V4_DEPLOYMENT_OPERATOR_ENABLED says",
            "operator orchestration apply",
        ),
        _row("viya_deployment_annotations", "annotations", {}, "Annotations for the SASDeployment"),
        _row(
            "viya_last_transformers",
            "list",
            [],
            "Files or folders in site-config whose transformers run last, in this order",
        ),
        _row(
            "viya_load_balancer_mode",
            "str",
            None,
            "The mode of the CAS, SAS/CONNECT and Consul load balancers; by default as they are, or as the ingress",
            "public private",
        ),
        _row("viya_wait_timeout", "int", 7200, "Seconds until Viya must be ready"),
        _row(
            "viya_give_up_after", "int", None, "Seconds without progress that end the wait early; 900 is a safe choice"
        ),
        _row("viya_rehearse", "bool", True, "Whether to try the built manifest on the server before the first write"),
        _row("viya_backup_before_update", "bool", True, "Whether a change of version begins with a backup"),
        _row("V4_DEPLOYMENT_OPERATOR_ENABLED", "bool", True, "With false, sas-orchestration deploy is used"),
        _row("V4_DEPLOYMENT_OPERATOR_SCOPE", "str", "cluster", "What the operator watches", "cluster namespace"),
        _row("V4_DEPLOYMENT_OPERATOR_NAMESPACE", "str", "sasoperator", "Where a cluster-wide operator runs"),
        _row(
            "V4_DEPLOYMENT_OPERATOR_CRB",
            "str",
            None,
            "The operator's ClusterRoleBinding; by default sasoperator, or sasoperator-NAMESPACE",
        ),
        _row("V4_CFG_BELOW_THE_LINE", "bool", False, "Makes sas-orchestration deploy from the local assets"),
        _row(
            "ORCHESTRATION_IMAGE",
            "str",
            None,
            "The image of sas-orchestration, without the host; by default the assets'",
        ),
        _row("V4_CFG_REPOSITORY_WAREHOUSE", "str", None, "Another address for SAS's repository warehouse"),
        _row(
            "V4_CFG_CADENCE_RELEASE",
            "version",
            None,
            "The exact build, or `latest`; by default the one downloaded before",
        ),
        _row("V4_CFG_DEPLOYMENT_ASSETS", "path", None, "The assets archive; otherwise it is downloaded"),
        _row("V4_CFG_LICENSE", "path", None, "The licence file; otherwise it is downloaded"),
        _row("V4_CFG_CERTS", "path", None, "The order's certificates zip; otherwise it is downloaded"),
        _row("V4_CFG_CR_URL", "str", "https://cr.sas.com", "The image registry; any other host is a mirror"),
        _row("V4_CFG_CR_HOST", "str", None, "What image names start with; by default from V4_CFG_CR_URL"),
        _row("V4_CFG_CR_USER", "str", None, "The registry's user; by default the assets'", secret=True),
        _row("V4_CFG_CR_PASSWORD", "str", None, "The registry's password", secret=True),
        _row("V4_CFG_INGRESS_FQDN", "str", None, "Viya's host name"),
        _row(
            "V4_CFG_DEPLOYMENT_URL_PREFIX",
            "str",
            None,
            "How Viya's URL starts; by default https://, or http:// without TLS",
        ),
        _row("V4_CFG_DEPLOYMENT_URL_PORT", "str", None, "The port in Viya's URL; by default :443, or :80 without TLS"),
        _row("V4_CFG_TLS_MODE", "str", "front-door", "How far TLS goes", "full-stack front-door ingress-only disabled"),
        _row("V4_CFG_TLS_CERT", "path", None, "Your own certificate for the ingress"),
        _row("V4_CFG_TLS_KEY", "path", None, "The key of V4_CFG_TLS_CERT"),
        _row("V4_CFG_TLS_TRUSTED_CA_CERTS", "path", None, "A file or a folder of CA certificates for Viya to trust"),
        _row("V4_CFG_TLS_DURATION", "int", None, "Hours that a generated certificate lasts; by default 17531"),
        _row(
            "V4_CFG_TLS_ADDITIONAL_SAN_DNS",
            "str",
            None,
            "Further names in a generated certificate, with spaces between",
        ),
        _row("V4_CFG_TLS_ADDITIONAL_SAN_IP", "str", None, "Further addresses in a generated certificate"),
        _row("V4_CFG_CM_CERTIFICATE_DURATION", "int", 17531, "Older name of V4_CFG_TLS_DURATION"),
        _row("V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_DNS", "str", "", "Older name of V4_CFG_TLS_ADDITIONAL_SAN_DNS"),
        _row("V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_IP", "str", "", "Older name of V4_CFG_TLS_ADDITIONAL_SAN_IP"),
        _row("V4_CFG_STORAGECLASS", "str", "sas", "The ReadWriteMany class"),
        _row(
            "V4_CFG_RABBITMQ_STORAGECLASS",
            "str",
            None,
            "RabbitMQ's class; by default the provider's disk class, or V4_CFG_STORAGECLASS",
        ),
        _row(
            "V4_CFG_CRUNCHY_STORAGECLASS",
            "str",
            None,
            "PostgreSQL's class; by default the provider's disk class, or pg-storage",
        ),
        _row(
            "V4_CFG_RWX_FILESTORE_DATA_PATH",
            "str",
            None,
            "The shared data folder; by default NAMESPACE/data in the export",
        ),
        _row(
            "V4_CFG_RWX_FILESTORE_HOMES_PATH",
            "str",
            None,
            "The shared home folders; by default NAMESPACE/homes in the export",
        ),
        _row("JUMP_SVR_HOST", "str", None, "An SSH host with the share mounted, on which its folders are made"),
        _row("JUMP_SVR_USER", "str", None, "A user on the jump server who may sudo without a password"),
        _row("JUMP_SVR_PRIVATE_KEY", "path", None, "The SSH key of JUMP_SVR_USER"),
        _row("JUMP_SVR_RWX_FILESTORE_PATH", "str", "/viya-share", "Where the share is mounted on the jump server"),
        _row("folder_owner", "str", None, "The owner of the share's folders; by default nobody, or nfsnobody"),
        _row("folder_group", "str", None, "The group of the share's folders; by default nogroup, nfsnobody or nobody"),
        _row("V4_CFG_POSTGRES_SERVERS", "dict", {}, "The database servers by role; `default` is needed"),
        _row("V4_CFG_POSTGRES_TYPE", "str", None, "Older name of default.internal", "internal external"),
        *(
            replace(POSTGRES_KEYS[key], name=name, default=None, about=f"Older name of default.{key}")
            for name, key in LEGACY_POSTGRES.items()
        ),
        _row("V4_CFG_POSTGRES_CLOUD_SQL_PROXY_VERSION", "version", "1.38.0", "The Cloud SQL proxy's image tag"),
        _row("V4_CFG_SITEDEFAULT", "path", None, "First settings for Viya; copied only if the deploy folder has none"),
        _row("V4_CFG_SSSD", "path", None, "An sssd.conf for CAS"),
        _row("V4_CFG_EMBEDDED_LDAP_ENABLE", "bool", False, "A throwaway LDAP server with well-known passwords"),
        _row("V4_CFG_CONSUL_ENABLE_LOADBALANCER", "bool", False, "Exposes Consul's UI"),
        _row("V4_CFG_ELASTICSEARCH_ENABLE", "bool", True, "Whether to run the internal search cluster"),
        _row("V4_CFG_ENABLE_CAS", "bool", True, "With false, the default CAS server is shut down"),
        _row("V4_CFG_CAS_RAM", "str", None, "Memory of each CAS node; by default automatic"),
        _row("V4_CFG_CAS_CORES", "str", None, "CPU of each CAS node; give it with V4_CFG_CAS_RAM"),
        _row("V4_CFG_CAS_WORKER_COUNT", "int", 1, "More than 1 makes CAS distributed"),
        _row("V4_CFG_CAS_ENABLE_BACKUP_CONTROLLER", "bool", False, "A second CAS controller"),
        _row("V4_CFG_CAS_ENABLE_LOADBALANCER", "bool", False, "Exposes CAS"),
        _row("V4_CFG_CAS_ENABLE_AUTO_RESTART", "bool", True, "Lets an update by the operator restart CAS"),
        _row("V4_CFG_CONNECT_ENABLE_LOADBALANCER", "bool", False, "Exposes SAS/CONNECT"),
        _row("V4_CFG_CONNECT_FQDN", "str", None, "The host name of SAS/CONNECT, for the certificate"),
        _row("V4_WORKLOAD_ORCHESTRATOR_ENABLED", "bool", True, "Whether to run the workload orchestrator"),
        _open(
            _row(
                "V4_CFG_CLUSTER_NODE_POOL_MODE",
                "str",
                "standard",
                "The size of the node pools; `minimal` runs one of everything",
                "standard minimal",
            ),
            "standard",
        ),
        _row("V4_CFG_HA_ENABLED", "bool", False, "More replicas of stateless services"),
        _row("V4_CFG_VIYA_START_SCHEDULE", "str", None, "When to start Viya, as for cron"),
        _row("V4_CFG_VIYA_STOP_SCHEDULE", "str", None, "When to stop Viya, as for cron"),
        *(
            _row(f"V4_CFG_MULTI_ZONE_{name}_ENABLED", "bool", True, "Whether multi-zone spreads this service")
            for name in ZONED_SERVICES
        ),
        _row("V4_CFG_STATEFUL_NODEPOOL_RESTRICTION", "bool", False, "Keeps spread services on the stateful nodes"),
        _row(
            "V4_CFG_STATEFUL_NODEPOOL_LABEL",
            "str",
            "workload.sas.com/class",
            "The label whose value is `stateful` on the stateful nodes",
        ),
        _row("V4MT_ENABLE", "bool", False, "Multi-tenancy, which is refused"),
    ),
    *_group(
        "Downloading the order",
        VIYA,
        _row("V4_CFG_ORDER_NUMBER", "str", None, "The number of your SAS order"),
        _row("V4_CFG_APIM_CLIENT_ID", "str", None, "Your application at developer.sas.com", secret=True),
        _row("V4_CFG_APIM_CLIENT_SECRET", "str", None, "The secret of V4_CFG_APIM_CLIENT_ID", secret=True),
        _row("viya_orders_url", "str", "https://api.apiproxy.sas.com", "The Orders API"),
        when=downloads,
    ),
    *_group(
        "The status",
        VIYA,
        _row("status_report_dir", "path", None, "Where to write status-NAME.json, its page, and the overview"),
        _row("status_fail_on", "list", [], "Ids of findings that fail the play unless they pass, or `all`"),
        _row("status_backup_max_hours", "int", 192, "How old the last good backup may be"),
        _row("status_notice_days", "int", 30, "How long the licence, certificates and support must still last"),
    ),
    *_group(
        "The support bundle",
        VIYA,
        _row("support_bundle_dir", "path", ".", "The folder for the support bundle"),
        _row("support_bundle_max_mb", "int", 50, "The most megabytes that a support bundle may hold, unpacked"),
    ),
    *_group(
        "Cloud SQL",
        VIYA,
        _row("PROVIDER_ACCOUNT", "str", None, "The Google Cloud project"),
        _row(
            "V4_CFG_CLOUD_SERVICE_ACCOUNT_NAME", "str", None, "The account that gcloud uses; by default its current one"
        ),
        _row("V4_CFG_CLOUD_SERVICE_ACCOUNT_AUTH", "path", None, "The key file of the account that gcloud uses"),
        when=_on("gcp"),
    ),
    *_group(
        "Baseline",
        BASELINE,
        _row("baseline_wait_timeout", "int", 600, "Seconds until all components must be ready"),
        _row(
            "baseline_ingress_controller",
            "bool",
            None,
            "Whether to install the ingress controller; by default unless someone else's serves Viya's routes",
        ),
        _row("baseline_mirror", "str", None, "A registry, with an optional path, that holds all charts and images"),
        _row("baseline_extra_releases", "list", [], "Further releases, as for helm_batch"),
        _row("baseline_wait_rules", "list", [], "Readiness rules, as wait_rules of k8s_batch_apply"),
        _row(
            "baseline_drift",
            "str",
            "correct",
            "What to do about edits to a release's objects",
            "correct fail warn ignore",
        ),
        _row("V4_CFG_INGRESS_MODE", "str", "public", "`private` makes load balancers internal", "public private"),
        _row("V4_CFG_MULTI_ZONE_CONTOUR_ENABLED", "bool", True, "Whether to spread Contour over zones"),
        _row("V4_CFG_MULTI_ZONE_TOOL_REPLICAS", "dict", {}, "Replicas by release, when spreading"),
        _row("STORAGE_TYPE_BACKEND", "str", "", "`efs`, `ontap` and `netapp` change the NFS class"),
        _row("NETAPP_VOLUME_PATH", "str", "", "The path of a NetApp volume, if the share is on one"),
        *_chart(
            "CSI_DRIVER_NFS",
            "the NFS driver",
            "csi-driver-nfs-sas",
            "kube-system",
            "https://raw.githubusercontent.com/kubernetes-csi/csi-driver-nfs/master/charts",
            "csi-driver-nfs",
        ),
    ),
    *_group(
        "Contour",
        BASELINE,
        *_chart(
            "CONTOUR",
            "Contour",
            "contour",
            "projectcontour",
            "https://projectcontour.github.io/helm-charts/",
            "contour",
        ),
        when=lambda values: "contour" in controllers(values),
    ),
    *_group(
        "ingress-nginx",
        BASELINE,
        *_chart(
            "INGRESS_NGINX",
            "ingress-nginx",
            "ingress-nginx",
            "ingress-nginx",
            "https://kubernetes.github.io/ingress-nginx",
            "ingress-nginx",
        ),
        when=lambda values: "ingress" in controllers(values),
    ),
    *_group(
        "cert-manager",
        BASELINE,
        *_chart(
            "CERT_MANAGER",
            "cert-manager",
            "cert-manager",
            "cert-manager",
            "https://charts.jetstack.io/",
            "cert-manager",
        ),
        when=lambda values: values["V4_CFG_TLS_GENERATOR"] == "cert-manager",
    ),
    *_group(
        "Baseline on AWS",
        BASELINE,
        _row("V4_CFG_AWS_LB_SUBNETS", "str", "", "Subnets for the ingress's load balancer, with commas"),
        _row("METRICS_SERVER_ENABLED", "bool", True, "Whether to install metrics-server"),
        *_chart(
            "METRICS_SERVER",
            "metrics-server",
            "metrics-server",
            "kube-system",
            "https://kubernetes-sigs.github.io/metrics-server/",
            "metrics-server",
        ),
        _row("CLUSTER_AUTOSCALER_ENABLED", "bool", True, "Whether to install the autoscaler"),
        _row("CLUSTER_AUTOSCALER_ACCOUNT", "str", None, "The autoscaler's IAM role; without one it is not installed"),
        _row("CLUSTER_AUTOSCALER_LOCATION", "str", "us-east-1", "The autoscaler's region"),
        *_chart(
            "CLUSTER_AUTOSCALER",
            "the autoscaler",
            "cluster-autoscaler",
            "kube-system",
            "https://kubernetes.github.io/autoscaler",
            "cluster-autoscaler",
        ),
        _row("EBS_CSI_DRIVER_ENABLED", "bool", True, "Whether to install the EBS driver"),
        _row("EBS_CSI_DRIVER_ACCOUNT", "str", None, "The EBS driver's IAM role; without one it is not installed"),
        _row("EBS_CSI_DRIVER_LOCATION", "str", "us-east-1", "The EBS driver's region"),
        _row("EBS_CSI_DRIVER_TAGS", "dict", {}, "Tags for new volumes"),
        *_chart(
            "EBS_CSI_DRIVER",
            "the EBS driver",
            "aws-ebs-csi-driver",
            "kube-system",
            "https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
            "aws-ebs-csi-driver",
        ),
        _row("CREATE_EBS_GP3_DEFAULT_STORAGE_CLASS", "bool", True, "Whether a gp3 class replaces gp2 as the default"),
        _row("EBS_GP3_DEFAULT_STORAGE_CLASS_NAME", "str", "gp3", "The name of the default gp3 class"),
        _row("EBS_GP3_DEFAULT_STORAGE_CLASS", "dict", {}, "Fields to merge over the manifest of the gp3 class"),
        *_block_classes(
            "EBS_CSI",
            ("gp3-vol-mq", "gp3-vol-pg"),
            lambda stem, iops: [
                _open(_row(f"{stem}_VOLUME_TYPE", "str", "gp3", "The volume type of this disk class", "gp3 io1 io2")),
                _row(
                    f"{stem}_IOPSPERGB",
                    "int",
                    None,
                    "The IOPS of this disk class for each GiB, not a fixed number; it is then io2 by default",
                ),
                _row(f"{stem}_IOPS", "int", iops, "The IOPS of this disk class"),
                _row(f"{stem}_THROUGHPUT", "int", 400, "The MiB/s of this disk class"),
            ],
        ),
        when=_on("aws"),
    ),
    *_group(
        "Baseline on Azure",
        BASELINE,
        *_block_classes(
            "AZURE",
            ("managed-csi-premium-v2-mq", "managed-csi-premium-v2-pg"),
            lambda stem, iops: [
                _open(
                    _row(
                        f"{stem}_SKU_NAME",
                        "str",
                        "PremiumV2_LRS",
                        "The SKU of this disk class",
                        "PremiumV2_LRS UltraSSD_LRS",
                    )
                ),
                _row(f"{stem}_DISKIOPS", "int", iops, "The IOPS of this disk class"),
                _row(f"{stem}_THROUGHPUT", "int", 400, "The MiB/s of this disk class"),
            ],
        ),
        when=_on("azure"),
    ),
    *_group(
        "Baseline on Google Cloud",
        BASELINE,
        *_block_classes(
            "GCP",
            ("pd-ssd-mq", "pd-ssd-pg"),
            lambda stem, iops: [
                _open(
                    _row(
                        f"{stem}_DISK_TYPE",
                        "str",
                        "pd-ssd",
                        "The disk type of this class",
                        "pd-ssd pd-balanced pd-extreme",
                    )
                )
            ],
        ),
        when=_on("gcp"),
    ),
)

SETTINGS = {row.name: row for row in _ROWS}

# Read by the roles' own tasks.
ROLE_VARIABLES = ("baseline_state", "viya_state", "preflight_components")
