---
argument_specs:
  main:
    short_description: Install or update SAS Viya, and wait until it is ready
    description:
      - Takes the steps C(preflight), C(order), C(build), C(shares), C(operator), C(deploy) and C(wait), each of which is
        also an entry point for C(tasks_from).
      - The result of them all is C(viya_result).
      - The entry point C(variables) lists all the variables.
    options:
      viya_state:
        description: With V(absent), Viya and its namespace are deleted, and with them its claims.
        type: str
        default: present
        choices: [present, absent]
      NAMESPACE:
        description: Viya's namespace.
        type: str
      CONFIG:
        description: The vars file, which may be vaulted.
        type: str
      TFSTATE:
        description: Terraform's state, which may be vaulted.
        type: str
      KUBECONFIG:
        description: The kubeconfig; by default the state's, or else the environment's.
        type: str
  preflight:
    short_description: Stop a doomed install in seconds
    description:
      - Runs the role C(convoy.k8s.preflight) for Viya. Its tag is C(viya_preflight).
  order:
    short_description: Get the order's assets, licence and certificates
    description:
      - Downloads into the deploy folder what is neither given as a file nor kept from an earlier run.
      - Its tag is C(viya_order), and it registers C(viya_order_result).
  build:
    short_description: Build the manifests into the deploy folder
    description:
      - Builds the kustomization, and says what it would restart in a running Viya. It writes nothing to the cluster.
      - Its tag is C(viya_build), and it registers C(viya_build_result).
  shares:
    short_description: Make what Viya needs outside the cluster
    description:
      - Makes the share's folders through the jump server, and the IAM bindings of the Cloud SQL proxies.
      - Its tag is C(viya_shares), and it registers C(viya_shares_result).
  operator:
    short_description: Install SAS's deployment operator
    description:
      - Applies the operator that was built, unless a newer one runs or another method is chosen.
      - Its tag is C(viya_operator), and it registers C(viya_operator_result).
  deploy:
    short_description: Deploy what was built
    description:
      - Deploys the manifests in the deploy folder, and waits until SAS's tool has finished. A build that is out of date is refused.
      - Its tag is C(viya_deploy), and it registers C(viya_deploy_result).
  wait:
    short_description: Wait until Viya is ready
    description:
      - Is green once Viya's workloads, CAS and the front door are ready, and otherwise says why they are not.
      - Its tag is C(viya_wait), and it registers C(viya_wait_result).
  remove:
    short_description: Remove Viya
    description:
      - Deletes Viya and its namespace, and with them its claims.
  stop:
    short_description: Stop Viya, and wait until it is down
    description:
      - What the playbook C(convoy.k8s.stop) does. It registers C(viya_result).
  start:
    short_description: Start Viya, and wait until it is ready
    description:
      - What the playbook C(convoy.k8s.start) does. It registers C(viya_result).
  backup:
    short_description: Take a backup, and judge it by SAS's status
    description:
      - What the playbook C(convoy.k8s.backup) does. It registers C(viya_result).
  verify:
    short_description: Wait until Viya is ready, or say why it is not
    description:
      - What the playbook C(convoy.k8s.verify) does. It registers C(viya_result).
  status:
    short_description: Read the state of Viya
    description:
      - What the playbook C(convoy.k8s.status) does. It registers C(status_result).
  support_bundle:
    short_description: Pack what is wrong in the namespace
    description:
      - What the playbook C(convoy.k8s.support_bundle) does. It registers C(support_bundle_result).
  # The rest is written by `make docs`.
  variables:
    short_description: Check the variables, and do nothing else
    description:
      - These are the variables of every entry point. Each may be an extra var, an Ansible variable, or a key in the
        file C(CONFIG).
      - They are listed here and not under C(main), since Ansible would evaluate them there before each run, even
        those that it does not use.
      - The role converts and checks each value itself, and takes more forms than Ansible would, null among them;
        so each has the type C(raw). It is text unless its description says otherwise.
      - These hold secrets, and so are not among the options.
      - C(V4_CFG_CR_USER). The registry's user; by default the assets'.
      - C(V4_CFG_CR_PASSWORD). The registry's password.
      - C(V4_CFG_POSTGRES_SERVERS). The database servers by role; V(default) is needed.
      - C(V4_CFG_POSTGRES_PASSWORD). Older name of default.password.
      - C(V4_CFG_APIM_CLIENT_ID). Your application at developer.sas.com.
      - C(V4_CFG_APIM_CLIENT_SECRET). The secret of V4_CFG_APIM_CLIENT_ID.
      - A server in C(V4_CFG_POSTGRES_SERVERS) takes C(internal), C(database), C(fqdn), C(server_port), C(admin),
        C(password), C(ssl_enforcement_enabled), C(connection_name), C(service_account), C(server_name), C(postgres_pvc_storage_size),
        C(postgres_pvc_access_mode), C(postgres_storage_class), C(backrest_pvc_storage_size), C(backrest_pvc_access_mode),
        C(backrest_storage_class); see C(docs/reference/variables.md).
    options:
      CONFIG:
        description: The vars file; may be vaulted.
        type: raw
      TFSTATE:
        description: Terraform's state; may be vaulted.
        type: raw
      KUBECONFIG:
        description: The kubeconfig; by default the state's, or else the environment's.
        type: raw
      BASE_DIR:
        description: Holds the deploy folders.
        type: raw
        default: '~'
      PROVIDER:
        description: The cloud. One of V(aws), V(azure), V(gcp), V(custom).
        type: raw
        default: custom
      CLUSTER_NAME:
        description: The cluster's name, and its folder; by default that of the kubeconfig's cluster.
        type: raw
      LOADBALANCER_SOURCE_RANGES:
        description: Who may reach the load balancers; by default everyone. A list.
        type: raw
      V4_CFG_CADENCE_NAME:
        description: Viya's cadence; by default the assets', or else lts. One of V(lts), V(stable), V(fast).
        type: raw
      V4_CFG_CADENCE_VERSION:
        description: Viya's version, such as 2026.03; by default the assets'.
        type: raw
      V4_CFG_INGRESS_TYPE:
        description: What routes requests to Viya; V(ingress) is ingress-nginx. One of V(contour), V(ingress), V(route),
          V(istio).
        type: raw
        default: contour
      V4_CFG_TLS_GENERATOR:
        description: What issues certificates. One of V(openssl), V(cert-manager).
        type: raw
        default: openssl
      V4_CFG_MANAGE_STORAGE:
        description: Whether to create storage drivers, classes and shared folders. True or false.
        type: raw
        default: true
      V4_CFG_RWX_FILESTORE_ENDPOINT:
        description: The NFS server.
        type: raw
      V4_CFG_RWX_FILESTORE_PATH:
        description: The export on the NFS server.
        type: raw
        default: /export
      V4_CFG_MULTI_ZONE_ENABLED:
        description: Whether to spread over zones. True or false.
        type: raw
        default: false
      kube_context:
        description: The kubeconfig's context; by default its current one.
        type: raw
      viya_cadences:
        description: Your own rows for the table of releases, as for version_compat. A list.
        type: raw
      preflight_waive:
        description: Ids of checks whose failure does not stop the play. A list.
        type: raw
      preflight_skip:
        description: Ids of checks that are not run. A list.
        type: raw
      preflight_kubernetes_version:
        description: A planned version to judge, in place of the live one.
        type: raw
      preflight_probes:
        description: Whether to run the live probes, which create Pods and claims. True or false.
        type: raw
        default: false
      preflight_probe_image:
        description: The image of the live probes; it needs busybox's nc.
        type: raw
        default: busybox:1
      preflight_probe_timeout:
        description: Seconds that the live probes may take. A whole number.
        type: raw
        default: 90
      preflight_report_dir:
        description: Where to write preflight.json and preflight.html.
        type: raw
      TFVARS:
        description: The tfvars of viya4-iac-aws, for the EKS network checks.
        type: raw
      eks_cluster_name:
        description: An EKS cluster whose network to check; in the preflight, by default CLUSTER_NAME.
        type: raw
      eks_vpc_id:
        description: A VPC to check for EKS, in place of a cluster or TFVARS.
        type: raw
      eks_subnet_ids:
        description: The subnets for nodes in eks_vpc_id. A list.
        type: raw
      eks_control_plane_subnet_ids:
        description: The subnets for the control plane in eks_vpc_id. A list.
        type: raw
      eks_region:
        description: The AWS region of the EKS network checks.
        type: raw
      eks_egress:
        description: Overrides what the routes say of the nodes' way out. One of V(auto), V(available), V(none).
        type: raw
        default: auto
      NAMESPACE:
        description: Viya's namespace.
        type: raw
      DEPLOY:
        description: With false, the files are written and no cluster is touched. True or false.
        type: raw
        default: true
      DEPLOY_DIR:
        description: The deploy folder; by default BASE_DIR/CLUSTER_NAME/NAMESPACE.
        type: raw
      viya_method:
        description: What deploys Viya; by default as V4_DEPLOYMENT_OPERATOR_ENABLED says. One of V(operator), V(orchestration),
          V(apply).
        type: raw
      viya_deployment_annotations:
        description: Annotations for the SASDeployment. A mapping.
        type: raw
      viya_last_transformers:
        description: Files or folders in site-config whose transformers run last, in this order. A list.
        type: raw
      viya_load_balancer_mode:
        description: The mode of the CAS, SAS/CONNECT and Consul load balancers; by default as they are, or as the
          ingress. One of V(public), V(private).
        type: raw
      viya_wait_timeout:
        description: Seconds until Viya must be ready. A whole number.
        type: raw
        default: 7200
      viya_give_up_after:
        description: Seconds without progress that end the wait early; 900 is a safe choice. A whole number.
        type: raw
      viya_rehearse:
        description: Whether to try the built manifest on the server before the first write. True or false.
        type: raw
        default: true
      viya_backup_before_update:
        description: Whether a change of version begins with a backup. True or false.
        type: raw
        default: true
      V4_DEPLOYMENT_OPERATOR_ENABLED:
        description: With false, sas-orchestration deploy is used. True or false.
        type: raw
        default: true
      V4_DEPLOYMENT_OPERATOR_SCOPE:
        description: What the operator watches. One of V(cluster), V(namespace).
        type: raw
        default: cluster
      V4_DEPLOYMENT_OPERATOR_NAMESPACE:
        description: Where a cluster-wide operator runs.
        type: raw
        default: sasoperator
      V4_DEPLOYMENT_OPERATOR_CRB:
        description: The operator's ClusterRoleBinding; by default sasoperator, or sasoperator-NAMESPACE.
        type: raw
      V4_CFG_BELOW_THE_LINE:
        description: Makes sas-orchestration deploy from the local assets. True or false.
        type: raw
        default: false
      ORCHESTRATION_IMAGE:
        description: The image of sas-orchestration, without the host; by default the assets'.
        type: raw
      V4_CFG_REPOSITORY_WAREHOUSE:
        description: Another address for SAS's repository warehouse.
        type: raw
      V4_CFG_CADENCE_RELEASE:
        description: The exact build, or V(latest); by default the one downloaded before.
        type: raw
      V4_CFG_DEPLOYMENT_ASSETS:
        description: The assets archive; otherwise it is downloaded.
        type: raw
      V4_CFG_LICENSE:
        description: The licence file; otherwise it is downloaded.
        type: raw
      V4_CFG_CERTS:
        description: The order's certificates zip; otherwise it is downloaded.
        type: raw
      V4_CFG_CR_URL:
        description: The image registry; any other host is a mirror.
        type: raw
        default: https://cr.sas.com
      V4_CFG_CR_HOST:
        description: What image names start with; by default from V4_CFG_CR_URL.
        type: raw
      V4_CFG_INGRESS_FQDN:
        description: Viya's host name.
        type: raw
      V4_CFG_DEPLOYMENT_URL_PREFIX:
        description: How Viya's URL starts; by default https://, or http:// without TLS.
        type: raw
      V4_CFG_DEPLOYMENT_URL_PORT:
        description: The port in Viya's URL; by default :443, or :80 without TLS.
        type: raw
      V4_CFG_TLS_MODE:
        description: How far TLS goes. One of V(full-stack), V(front-door), V(ingress-only), V(disabled).
        type: raw
        default: front-door
      V4_CFG_TLS_CERT:
        description: Your own certificate for the ingress.
        type: raw
      V4_CFG_TLS_KEY:
        description: The key of V4_CFG_TLS_CERT.
        type: raw
      V4_CFG_TLS_TRUSTED_CA_CERTS:
        description: A file or a folder of CA certificates for Viya to trust.
        type: raw
      V4_CFG_TLS_DURATION:
        description: Hours that a generated certificate lasts; by default 17531. A whole number.
        type: raw
      V4_CFG_TLS_ADDITIONAL_SAN_DNS:
        description: Further names in a generated certificate, with spaces between.
        type: raw
      V4_CFG_TLS_ADDITIONAL_SAN_IP:
        description: Further addresses in a generated certificate.
        type: raw
      V4_CFG_CM_CERTIFICATE_DURATION:
        description: Older name of V4_CFG_TLS_DURATION. A whole number.
        type: raw
        default: 17531
      V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_DNS:
        description: Older name of V4_CFG_TLS_ADDITIONAL_SAN_DNS.
        type: raw
      V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_IP:
        description: Older name of V4_CFG_TLS_ADDITIONAL_SAN_IP.
        type: raw
      V4_CFG_STORAGECLASS:
        description: The ReadWriteMany class.
        type: raw
        default: sas
      V4_CFG_RABBITMQ_STORAGECLASS:
        description: RabbitMQ's class; by default the provider's disk class, or V4_CFG_STORAGECLASS.
        type: raw
      V4_CFG_CRUNCHY_STORAGECLASS:
        description: PostgreSQL's class; by default the provider's disk class, or pg-storage.
        type: raw
      V4_CFG_RWX_FILESTORE_DATA_PATH:
        description: The shared data folder; by default NAMESPACE/data in the export.
        type: raw
      V4_CFG_RWX_FILESTORE_HOMES_PATH:
        description: The shared home folders; by default NAMESPACE/homes in the export.
        type: raw
      JUMP_SVR_HOST:
        description: An SSH host with the share mounted, on which its folders are made.
        type: raw
      JUMP_SVR_USER:
        description: A user on the jump server who may sudo without a password.
        type: raw
      JUMP_SVR_PRIVATE_KEY:
        description: The SSH key of JUMP_SVR_USER.
        type: raw
      JUMP_SVR_RWX_FILESTORE_PATH:
        description: Where the share is mounted on the jump server.
        type: raw
        default: /viya-share
      folder_owner:
        description: The owner of the share's folders; by default nobody, or nfsnobody.
        type: raw
      folder_group:
        description: The group of the share's folders; by default nogroup, nfsnobody or nobody.
        type: raw
      V4_CFG_POSTGRES_TYPE:
        description: Older name of default.internal. One of V(internal), V(external).
        type: raw
      V4_CFG_POSTGRES_FQDN:
        description: Older name of default.fqdn.
        type: raw
      V4_CFG_POSTGRES_ADMIN_LOGIN:
        description: Older name of default.admin.
        type: raw
      V4_CFG_POSTGRES_PORT:
        description: Older name of default.server_port. A whole number.
        type: raw
      V4_CFG_POSTGRES_DATABASE:
        description: Older name of default.database.
        type: raw
      V4_CFG_POSTGRES_SSL_ENFORCEMENT:
        description: Older name of default.ssl_enforcement_enabled. True or false.
        type: raw
      V4_CFG_POSTGRES_CONNECTION_NAME:
        description: Older name of default.connection_name.
        type: raw
      V4_CFG_POSTGRES_SERVICE_ACCOUNT:
        description: Older name of default.service_account.
        type: raw
      V4_CFG_POSTGRES_CLOUD_SQL_PROXY_VERSION:
        description: The Cloud SQL proxy's image tag.
        type: raw
        default: 1.38.0
      V4_CFG_SITEDEFAULT:
        description: First settings for Viya; copied only if the deploy folder has none.
        type: raw
      V4_CFG_SSSD:
        description: An sssd.conf for CAS.
        type: raw
      V4_CFG_EMBEDDED_LDAP_ENABLE:
        description: A throwaway LDAP server with well-known passwords. True or false.
        type: raw
        default: false
      V4_CFG_CONSUL_ENABLE_LOADBALANCER:
        description: Exposes Consul's UI. True or false.
        type: raw
        default: false
      V4_CFG_ELASTICSEARCH_ENABLE:
        description: Whether to run the internal search cluster. True or false.
        type: raw
        default: true
      V4_CFG_ENABLE_CAS:
        description: With false, the default CAS server is shut down. True or false.
        type: raw
        default: true
      V4_CFG_CAS_RAM:
        description: Memory of each CAS node; by default automatic.
        type: raw
      V4_CFG_CAS_CORES:
        description: CPU of each CAS node; give it with V4_CFG_CAS_RAM.
        type: raw
      V4_CFG_CAS_WORKER_COUNT:
        description: More than 1 makes CAS distributed. A whole number.
        type: raw
        default: 1
      V4_CFG_CAS_ENABLE_BACKUP_CONTROLLER:
        description: A second CAS controller. True or false.
        type: raw
        default: false
      V4_CFG_CAS_ENABLE_LOADBALANCER:
        description: Exposes CAS. True or false.
        type: raw
        default: false
      V4_CFG_CAS_ENABLE_AUTO_RESTART:
        description: Lets an update by the operator restart CAS. True or false.
        type: raw
        default: true
      V4_CFG_CONNECT_ENABLE_LOADBALANCER:
        description: Exposes SAS/CONNECT. True or false.
        type: raw
        default: false
      V4_CFG_CONNECT_FQDN:
        description: The host name of SAS/CONNECT, for the certificate.
        type: raw
      V4_WORKLOAD_ORCHESTRATOR_ENABLED:
        description: Whether to run the workload orchestrator. True or false.
        type: raw
        default: true
      V4_CFG_CLUSTER_NODE_POOL_MODE:
        description: The size of the node pools; V(minimal) runs one of everything. One of V(standard), V(minimal).
        type: raw
        default: standard
      V4_CFG_HA_ENABLED:
        description: More replicas of stateless services. True or false.
        type: raw
        default: false
      V4_CFG_VIYA_START_SCHEDULE:
        description: When to start Viya, as for cron.
        type: raw
      V4_CFG_VIYA_STOP_SCHEDULE:
        description: When to stop Viya, as for cron.
        type: raw
      V4_CFG_MULTI_ZONE_RABBITMQ_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_CONSUL_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_REDIS_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_OPENDISTRO_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_WORKLOAD_ORCHESTRATOR_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_DATA_AGENT_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_STATELESS_ENABLED:
        description: Whether multi-zone spreads this service. True or false.
        type: raw
        default: true
      V4_CFG_STATEFUL_NODEPOOL_RESTRICTION:
        description: Keeps spread services on the stateful nodes. True or false.
        type: raw
        default: false
      V4_CFG_STATEFUL_NODEPOOL_LABEL:
        description: The label whose value is V(stateful) on the stateful nodes.
        type: raw
        default: workload.sas.com/class
      V4MT_ENABLE:
        description: Multi-tenancy, which is refused. True or false.
        type: raw
        default: false
      V4_CFG_ORDER_NUMBER:
        description: The number of your SAS order.
        type: raw
      viya_orders_url:
        description: The Orders API.
        type: raw
        default: https://api.apiproxy.sas.com
      status_report_dir:
        description: Where to write status-NAME.json, its page, and the overview.
        type: raw
      status_fail_on:
        description: Ids of findings that fail the play unless they pass, or V(all). A list.
        type: raw
      status_backup_max_hours:
        description: How old the last good backup may be. A whole number.
        type: raw
        default: 192
      status_notice_days:
        description: How long the licence, certificates and support must still last. A whole number.
        type: raw
        default: 30
      support_bundle_dir:
        description: The folder for the support bundle.
        type: raw
        default: .
      support_bundle_max_mb:
        description: The most megabytes that a support bundle may hold, unpacked. A whole number.
        type: raw
        default: 50
      PROVIDER_ACCOUNT:
        description: The Google Cloud project.
        type: raw
      V4_CFG_CLOUD_SERVICE_ACCOUNT_NAME:
        description: The account that gcloud uses; by default its current one.
        type: raw
      V4_CFG_CLOUD_SERVICE_ACCOUNT_AUTH:
        description: The key file of the account that gcloud uses.
        type: raw
