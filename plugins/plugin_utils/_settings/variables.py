"""The type of each variable, for mypy and for editors. Written by `make docs` from table.py."""

from __future__ import annotations

from typing import Any


class Variables:
    """Text that is not set is empty."""

    # The run
    CONFIG: str
    TFSTATE: str
    KUBECONFIG: str
    BASE_DIR: str
    PROVIDER: str
    CLUSTER_NAME: str
    LOADBALANCER_SOURCE_RANGES: list[str]
    V4_CFG_CADENCE_NAME: str
    V4_CFG_CADENCE_VERSION: str
    V4_CFG_INGRESS_TYPE: str
    V4_CFG_TLS_GENERATOR: str
    V4_CFG_MANAGE_STORAGE: bool
    V4_CFG_RWX_FILESTORE_ENDPOINT: str
    V4_CFG_RWX_FILESTORE_PATH: str
    V4_CFG_MULTI_ZONE_ENABLED: bool
    kube_context: str
    viya_cadences: list[Any]

    # Preflight
    preflight_waive: list[Any]
    preflight_skip: list[Any]
    preflight_kubernetes_version: str
    preflight_probes: bool
    preflight_probe_image: str
    preflight_probe_timeout: int
    preflight_report_dir: str
    TFVARS: str
    eks_cluster_name: str
    eks_vpc_id: str
    eks_subnet_ids: list[Any]
    eks_control_plane_subnet_ids: list[Any]
    eks_region: str
    eks_egress: str

    # Viya
    NAMESPACE: str
    DEPLOY: bool
    DEPLOY_DIR: str
    viya_method: str
    viya_deployment_annotations: dict[str, str]
    viya_last_transformers: list[Any]
    viya_load_balancer_mode: str
    viya_wait_timeout: int
    viya_give_up_after: int | None
    viya_rehearse: bool
    viya_backup_before_update: bool
    V4_DEPLOYMENT_OPERATOR_ENABLED: bool
    V4_DEPLOYMENT_OPERATOR_SCOPE: str
    V4_DEPLOYMENT_OPERATOR_NAMESPACE: str
    V4_DEPLOYMENT_OPERATOR_CRB: str
    V4_CFG_BELOW_THE_LINE: bool
    ORCHESTRATION_IMAGE: str
    V4_CFG_REPOSITORY_WAREHOUSE: str
    V4_CFG_CADENCE_RELEASE: str
    V4_CFG_DEPLOYMENT_ASSETS: str
    V4_CFG_LICENSE: str
    V4_CFG_CERTS: str
    V4_CFG_CR_URL: str
    V4_CFG_CR_HOST: str
    V4_CFG_CR_USER: str
    V4_CFG_CR_PASSWORD: str
    V4_CFG_INGRESS_FQDN: str
    V4_CFG_DEPLOYMENT_URL_PREFIX: str
    V4_CFG_DEPLOYMENT_URL_PORT: str
    V4_CFG_TLS_MODE: str
    V4_CFG_TLS_CERT: str
    V4_CFG_TLS_KEY: str
    V4_CFG_TLS_TRUSTED_CA_CERTS: str
    V4_CFG_TLS_DURATION: int
    V4_CFG_TLS_ADDITIONAL_SAN_DNS: str
    V4_CFG_TLS_ADDITIONAL_SAN_IP: str
    V4_CFG_CM_CERTIFICATE_DURATION: int
    V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_DNS: str
    V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_IP: str
    V4_CFG_STORAGECLASS: str
    V4_CFG_RABBITMQ_STORAGECLASS: str
    V4_CFG_CRUNCHY_STORAGECLASS: str
    V4_CFG_RWX_FILESTORE_DATA_PATH: str
    V4_CFG_RWX_FILESTORE_HOMES_PATH: str
    JUMP_SVR_HOST: str
    JUMP_SVR_USER: str
    JUMP_SVR_PRIVATE_KEY: str
    JUMP_SVR_RWX_FILESTORE_PATH: str
    folder_owner: str
    folder_group: str
    V4_CFG_POSTGRES_SERVERS: dict[str, Any]
    V4_CFG_POSTGRES_TYPE: str
    V4_CFG_POSTGRES_FQDN: str
    V4_CFG_POSTGRES_ADMIN_LOGIN: str
    V4_CFG_POSTGRES_PASSWORD: str
    V4_CFG_POSTGRES_PORT: int | None
    V4_CFG_POSTGRES_DATABASE: str
    V4_CFG_POSTGRES_SSL_ENFORCEMENT: bool | None
    V4_CFG_POSTGRES_CONNECTION_NAME: str
    V4_CFG_POSTGRES_SERVICE_ACCOUNT: str
    V4_CFG_POSTGRES_CLOUD_SQL_PROXY_VERSION: str
    V4_CFG_SITEDEFAULT: str
    V4_CFG_SSSD: str
    V4_CFG_EMBEDDED_LDAP_ENABLE: bool
    V4_CFG_CONSUL_ENABLE_LOADBALANCER: bool
    V4_CFG_ELASTICSEARCH_ENABLE: bool
    V4_CFG_ENABLE_CAS: bool
    V4_CFG_CAS_RAM: str
    V4_CFG_CAS_CORES: str
    V4_CFG_CAS_WORKER_COUNT: int
    V4_CFG_CAS_ENABLE_BACKUP_CONTROLLER: bool
    V4_CFG_CAS_ENABLE_LOADBALANCER: bool
    V4_CFG_CAS_ENABLE_AUTO_RESTART: bool
    V4_CFG_CONNECT_ENABLE_LOADBALANCER: bool
    V4_CFG_CONNECT_FQDN: str
    V4_WORKLOAD_ORCHESTRATOR_ENABLED: bool
    V4_CFG_CLUSTER_NODE_POOL_MODE: str
    V4_CFG_HA_ENABLED: bool
    V4_CFG_VIYA_START_SCHEDULE: str
    V4_CFG_VIYA_STOP_SCHEDULE: str
    V4_CFG_MULTI_ZONE_RABBITMQ_ENABLED: bool
    V4_CFG_MULTI_ZONE_CONSUL_ENABLED: bool
    V4_CFG_MULTI_ZONE_REDIS_ENABLED: bool
    V4_CFG_MULTI_ZONE_OPENDISTRO_ENABLED: bool
    V4_CFG_MULTI_ZONE_WORKLOAD_ORCHESTRATOR_ENABLED: bool
    V4_CFG_MULTI_ZONE_DATA_AGENT_ENABLED: bool
    V4_CFG_MULTI_ZONE_STATELESS_ENABLED: bool
    V4_CFG_STATEFUL_NODEPOOL_RESTRICTION: bool
    V4_CFG_STATEFUL_NODEPOOL_LABEL: str
    V4MT_ENABLE: bool

    # Downloading the order
    V4_CFG_ORDER_NUMBER: str
    V4_CFG_APIM_CLIENT_ID: str
    V4_CFG_APIM_CLIENT_SECRET: str
    viya_orders_url: str

    # The status
    status_report_dir: str
    status_fail_on: list[Any]
    status_backup_max_hours: int
    status_notice_days: int

    # The support bundle
    support_bundle_dir: str
    support_bundle_max_mb: int

    # Cloud SQL
    PROVIDER_ACCOUNT: str
    V4_CFG_CLOUD_SERVICE_ACCOUNT_NAME: str
    V4_CFG_CLOUD_SERVICE_ACCOUNT_AUTH: str

    # Baseline
    baseline_wait_timeout: int
    baseline_ingress_controller: bool | None
    baseline_mirror: str
    baseline_extra_releases: list[Any]
    baseline_wait_rules: list[Any]
    baseline_drift: str
    V4_CFG_INGRESS_MODE: str
    V4_CFG_MULTI_ZONE_CONTOUR_ENABLED: bool
    V4_CFG_MULTI_ZONE_TOOL_REPLICAS: dict[str, Any]
    STORAGE_TYPE_BACKEND: str
    NETAPP_VOLUME_PATH: str
    CSI_DRIVER_NFS_NAME: str
    CSI_DRIVER_NFS_NAMESPACE: str
    CSI_DRIVER_NFS_CHART_URL: str
    CSI_DRIVER_NFS_CHART_NAME: str
    CSI_DRIVER_NFS_CHART_VERSION: str
    CSI_DRIVER_NFS_CONFIG: dict[str, Any]

    # Contour
    CONTOUR_NAME: str
    CONTOUR_NAMESPACE: str
    CONTOUR_CHART_URL: str
    CONTOUR_CHART_NAME: str
    CONTOUR_CHART_VERSION: str
    CONTOUR_CONFIG: dict[str, Any]

    # ingress-nginx
    INGRESS_NGINX_NAME: str
    INGRESS_NGINX_NAMESPACE: str
    INGRESS_NGINX_CHART_URL: str
    INGRESS_NGINX_CHART_NAME: str
    INGRESS_NGINX_CHART_VERSION: str
    INGRESS_NGINX_CONFIG: dict[str, Any]

    # cert-manager
    CERT_MANAGER_NAME: str
    CERT_MANAGER_NAMESPACE: str
    CERT_MANAGER_CHART_URL: str
    CERT_MANAGER_CHART_NAME: str
    CERT_MANAGER_CHART_VERSION: str
    CERT_MANAGER_CONFIG: dict[str, Any]

    # Baseline on AWS
    V4_CFG_AWS_LB_SUBNETS: str
    METRICS_SERVER_ENABLED: bool
    METRICS_SERVER_NAME: str
    METRICS_SERVER_NAMESPACE: str
    METRICS_SERVER_CHART_URL: str
    METRICS_SERVER_CHART_NAME: str
    METRICS_SERVER_CHART_VERSION: str
    METRICS_SERVER_CONFIG: dict[str, Any]
    CLUSTER_AUTOSCALER_ENABLED: bool
    CLUSTER_AUTOSCALER_ACCOUNT: str
    CLUSTER_AUTOSCALER_LOCATION: str
    CLUSTER_AUTOSCALER_NAME: str
    CLUSTER_AUTOSCALER_NAMESPACE: str
    CLUSTER_AUTOSCALER_CHART_URL: str
    CLUSTER_AUTOSCALER_CHART_NAME: str
    CLUSTER_AUTOSCALER_CHART_VERSION: str
    CLUSTER_AUTOSCALER_CONFIG: dict[str, Any]
    EBS_CSI_DRIVER_ENABLED: bool
    EBS_CSI_DRIVER_ACCOUNT: str
    EBS_CSI_DRIVER_LOCATION: str
    EBS_CSI_DRIVER_TAGS: dict[str, Any]
    EBS_CSI_DRIVER_NAME: str
    EBS_CSI_DRIVER_NAMESPACE: str
    EBS_CSI_DRIVER_CHART_URL: str
    EBS_CSI_DRIVER_CHART_NAME: str
    EBS_CSI_DRIVER_CHART_VERSION: str
    EBS_CSI_DRIVER_CONFIG: dict[str, Any]
    CREATE_EBS_GP3_DEFAULT_STORAGE_CLASS: bool
    EBS_GP3_DEFAULT_STORAGE_CLASS_NAME: str
    EBS_GP3_DEFAULT_STORAGE_CLASS: dict[str, Any]
    EBS_CSI_RABBITMQ_STORAGE_CLASS_NAME: str
    EBS_CSI_RABBITMQ_STORAGE_CLASS_VOLUME_TYPE: str
    EBS_CSI_RABBITMQ_STORAGE_CLASS_IOPSPERGB: int | None
    EBS_CSI_RABBITMQ_STORAGE_CLASS_IOPS: int
    EBS_CSI_RABBITMQ_STORAGE_CLASS_THROUGHPUT: int
    EBS_CSI_CRUNCHY_STORAGE_CLASS_NAME: str
    EBS_CSI_CRUNCHY_STORAGE_CLASS_VOLUME_TYPE: str
    EBS_CSI_CRUNCHY_STORAGE_CLASS_IOPSPERGB: int | None
    EBS_CSI_CRUNCHY_STORAGE_CLASS_IOPS: int
    EBS_CSI_CRUNCHY_STORAGE_CLASS_THROUGHPUT: int
    EBS_CSI_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY: str

    # Baseline on Azure
    AZURE_RABBITMQ_STORAGE_CLASS_NAME: str
    AZURE_RABBITMQ_STORAGE_CLASS_SKU_NAME: str
    AZURE_RABBITMQ_STORAGE_CLASS_DISKIOPS: int
    AZURE_RABBITMQ_STORAGE_CLASS_THROUGHPUT: int
    CREATE_AZURE_RABBITMQ_STORAGE_CLASS: bool
    AZURE_RABBITMQ_STORAGE_CLASS: dict[str, Any]
    AZURE_CRUNCHY_STORAGE_CLASS_NAME: str
    AZURE_CRUNCHY_STORAGE_CLASS_SKU_NAME: str
    AZURE_CRUNCHY_STORAGE_CLASS_DISKIOPS: int
    AZURE_CRUNCHY_STORAGE_CLASS_THROUGHPUT: int
    AZURE_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY: str
    CREATE_AZURE_CRUNCHY_STORAGE_CLASS: bool
    AZURE_CRUNCHY_STORAGE_CLASS: dict[str, Any]

    # Baseline on Google Cloud
    GCP_RABBITMQ_STORAGE_CLASS_NAME: str
    GCP_RABBITMQ_STORAGE_CLASS_DISK_TYPE: str
    CREATE_GCP_RABBITMQ_STORAGE_CLASS: bool
    GCP_RABBITMQ_STORAGE_CLASS: dict[str, Any]
    GCP_CRUNCHY_STORAGE_CLASS_NAME: str
    GCP_CRUNCHY_STORAGE_CLASS_DISK_TYPE: str
    GCP_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY: str
    CREATE_GCP_CRUNCHY_STORAGE_CLASS: bool
    GCP_CRUNCHY_STORAGE_CLASS: dict[str, Any]
