---
argument_specs:
  main:
    short_description: Install the components that Viya needs of a cluster
    description:
      - The ingress controller, cert-manager, storage drivers and classes, and on AWS the autoscaler and metrics-server.
      - Takes the steps C(preflight), C(classes) and C(releases), each of which is also an entry point for C(tasks_from).
      - The result of them all is C(baseline_result).
      - The entry point C(variables) lists all the variables.
    options:
      baseline_state:
        description: With V(absent), what this role or viya4-deployment installed is removed, unless a Viya needs it.
        type: str
        default: present
        choices: [present, absent]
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
      - Runs the role C(convoy.k8s.preflight) for the baseline. Its tag is C(baseline_preflight).
  classes:
    short_description: Make the storage classes
    description:
      - Makes those that no chart makes. A class that exists keeps its parameters.
      - Its tag is C(baseline_classes), and it registers C(baseline_classes_result).
  releases:
    short_description: Install the Helm releases
    description:
      - Installs or upgrades the components side by side, and waits until all are ready.
      - Its tag is C(baseline_releases), and it registers C(baseline_releases_result).
  remove:
    short_description: Remove the baseline
    description:
      - Removes what this role or viya4-deployment installed, unless a Viya needs it.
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
      baseline_wait_timeout:
        description: Seconds until all components must be ready. A whole number.
        type: raw
        default: 600
      baseline_ingress_controller:
        description: Whether to install the ingress controller; by default unless someone else's serves Viya's routes.
          True or false.
        type: raw
      baseline_mirror:
        description: A registry, with an optional path, that holds all charts and images.
        type: raw
      baseline_extra_releases:
        description: Further releases, as for helm_batch. A list.
        type: raw
      baseline_wait_rules:
        description: Readiness rules, as wait_rules of k8s_batch_apply. A list.
        type: raw
      baseline_drift:
        description: What to do about edits to a release's objects. One of V(correct), V(fail), V(warn), V(ignore).
        type: raw
        default: correct
      V4_CFG_INGRESS_MODE:
        description: V(private) makes load balancers internal. One of V(public), V(private).
        type: raw
        default: public
      V4_CFG_MULTI_ZONE_CONTOUR_ENABLED:
        description: Whether to spread Contour over zones. True or false.
        type: raw
        default: true
      V4_CFG_MULTI_ZONE_TOOL_REPLICAS:
        description: Replicas by release, when spreading. A mapping.
        type: raw
      STORAGE_TYPE_BACKEND:
        description: V(efs), V(ontap) and V(netapp) change the NFS class.
        type: raw
      NETAPP_VOLUME_PATH:
        description: The path of a NetApp volume, if the share is on one.
        type: raw
      CSI_DRIVER_NFS_NAME:
        description: Helm release of the NFS driver.
        type: raw
        default: csi-driver-nfs-sas
      CSI_DRIVER_NFS_NAMESPACE:
        description: The namespace of the NFS driver.
        type: raw
        default: kube-system
      CSI_DRIVER_NFS_CHART_URL:
        description: The chart repository of the NFS driver.
        type: raw
        default: https://raw.githubusercontent.com/kubernetes-csi/csi-driver-nfs/master/charts
      CSI_DRIVER_NFS_CHART_NAME:
        description: The chart of the NFS driver.
        type: raw
        default: csi-driver-nfs
      CSI_DRIVER_NFS_CHART_VERSION:
        description: The chart version of the NFS driver; by default one that fits.
        type: raw
      CSI_DRIVER_NFS_CONFIG:
        description: Helm values for the NFS driver, merged over ours. A mapping.
        type: raw
      CONTOUR_NAME:
        description: Helm release of Contour.
        type: raw
        default: contour
      CONTOUR_NAMESPACE:
        description: The namespace of Contour.
        type: raw
        default: projectcontour
      CONTOUR_CHART_URL:
        description: The chart repository of Contour.
        type: raw
        default: https://projectcontour.github.io/helm-charts/
      CONTOUR_CHART_NAME:
        description: The chart of Contour.
        type: raw
        default: contour
      CONTOUR_CHART_VERSION:
        description: The chart version of Contour; by default one that fits.
        type: raw
      CONTOUR_CONFIG:
        description: Helm values for Contour, merged over ours. A mapping.
        type: raw
      INGRESS_NGINX_NAME:
        description: Helm release of ingress-nginx.
        type: raw
        default: ingress-nginx
      INGRESS_NGINX_NAMESPACE:
        description: The namespace of ingress-nginx.
        type: raw
        default: ingress-nginx
      INGRESS_NGINX_CHART_URL:
        description: The chart repository of ingress-nginx.
        type: raw
        default: https://kubernetes.github.io/ingress-nginx
      INGRESS_NGINX_CHART_NAME:
        description: The chart of ingress-nginx.
        type: raw
        default: ingress-nginx
      INGRESS_NGINX_CHART_VERSION:
        description: The chart version of ingress-nginx; by default one that fits.
        type: raw
      INGRESS_NGINX_CONFIG:
        description: Helm values for ingress-nginx, merged over ours. A mapping.
        type: raw
      CERT_MANAGER_NAME:
        description: Helm release of cert-manager.
        type: raw
        default: cert-manager
      CERT_MANAGER_NAMESPACE:
        description: The namespace of cert-manager.
        type: raw
        default: cert-manager
      CERT_MANAGER_CHART_URL:
        description: The chart repository of cert-manager.
        type: raw
        default: https://charts.jetstack.io/
      CERT_MANAGER_CHART_NAME:
        description: The chart of cert-manager.
        type: raw
        default: cert-manager
      CERT_MANAGER_CHART_VERSION:
        description: The chart version of cert-manager; by default one that fits.
        type: raw
      CERT_MANAGER_CONFIG:
        description: Helm values for cert-manager, merged over ours. A mapping.
        type: raw
      V4_CFG_AWS_LB_SUBNETS:
        description: Subnets for the ingress's load balancer, with commas.
        type: raw
      METRICS_SERVER_ENABLED:
        description: Whether to install metrics-server. True or false.
        type: raw
        default: true
      METRICS_SERVER_NAME:
        description: Helm release of metrics-server.
        type: raw
        default: metrics-server
      METRICS_SERVER_NAMESPACE:
        description: The namespace of metrics-server.
        type: raw
        default: kube-system
      METRICS_SERVER_CHART_URL:
        description: The chart repository of metrics-server.
        type: raw
        default: https://kubernetes-sigs.github.io/metrics-server/
      METRICS_SERVER_CHART_NAME:
        description: The chart of metrics-server.
        type: raw
        default: metrics-server
      METRICS_SERVER_CHART_VERSION:
        description: The chart version of metrics-server; by default one that fits.
        type: raw
      METRICS_SERVER_CONFIG:
        description: Helm values for metrics-server, merged over ours. A mapping.
        type: raw
      CLUSTER_AUTOSCALER_ENABLED:
        description: Whether to install the autoscaler. True or false.
        type: raw
        default: true
      CLUSTER_AUTOSCALER_ACCOUNT:
        description: The autoscaler's IAM role; without one it is not installed.
        type: raw
      CLUSTER_AUTOSCALER_LOCATION:
        description: The autoscaler's region.
        type: raw
        default: us-east-1
      CLUSTER_AUTOSCALER_NAME:
        description: Helm release of the autoscaler.
        type: raw
        default: cluster-autoscaler
      CLUSTER_AUTOSCALER_NAMESPACE:
        description: The namespace of the autoscaler.
        type: raw
        default: kube-system
      CLUSTER_AUTOSCALER_CHART_URL:
        description: The chart repository of the autoscaler.
        type: raw
        default: https://kubernetes.github.io/autoscaler
      CLUSTER_AUTOSCALER_CHART_NAME:
        description: The chart of the autoscaler.
        type: raw
        default: cluster-autoscaler
      CLUSTER_AUTOSCALER_CHART_VERSION:
        description: The chart version of the autoscaler; by default one that fits.
        type: raw
      CLUSTER_AUTOSCALER_CONFIG:
        description: Helm values for the autoscaler, merged over ours. A mapping.
        type: raw
      EBS_CSI_DRIVER_ENABLED:
        description: Whether to install the EBS driver. True or false.
        type: raw
        default: true
      EBS_CSI_DRIVER_ACCOUNT:
        description: The EBS driver's IAM role; without one it is not installed.
        type: raw
      EBS_CSI_DRIVER_LOCATION:
        description: The EBS driver's region.
        type: raw
        default: us-east-1
      EBS_CSI_DRIVER_TAGS:
        description: Tags for new volumes. A mapping.
        type: raw
      EBS_CSI_DRIVER_NAME:
        description: Helm release of the EBS driver.
        type: raw
        default: aws-ebs-csi-driver
      EBS_CSI_DRIVER_NAMESPACE:
        description: The namespace of the EBS driver.
        type: raw
        default: kube-system
      EBS_CSI_DRIVER_CHART_URL:
        description: The chart repository of the EBS driver.
        type: raw
        default: https://kubernetes-sigs.github.io/aws-ebs-csi-driver
      EBS_CSI_DRIVER_CHART_NAME:
        description: The chart of the EBS driver.
        type: raw
        default: aws-ebs-csi-driver
      EBS_CSI_DRIVER_CHART_VERSION:
        description: The chart version of the EBS driver; by default one that fits.
        type: raw
      EBS_CSI_DRIVER_CONFIG:
        description: Helm values for the EBS driver, merged over ours. A mapping.
        type: raw
      CREATE_EBS_GP3_DEFAULT_STORAGE_CLASS:
        description: Whether a gp3 class replaces gp2 as the default. True or false.
        type: raw
        default: true
      EBS_GP3_DEFAULT_STORAGE_CLASS_NAME:
        description: The name of the default gp3 class.
        type: raw
        default: gp3
      EBS_GP3_DEFAULT_STORAGE_CLASS:
        description: Fields to merge over the manifest of the gp3 class. A mapping.
        type: raw
      EBS_CSI_RABBITMQ_STORAGE_CLASS_NAME:
        description: Disk class for RabbitMQ.
        type: raw
        default: gp3-vol-mq
      EBS_CSI_RABBITMQ_STORAGE_CLASS_VOLUME_TYPE:
        description: The volume type of this disk class. One of V(gp3), V(io1), V(io2).
        type: raw
        default: gp3
      EBS_CSI_RABBITMQ_STORAGE_CLASS_IOPSPERGB:
        description: The IOPS of this disk class for each GiB, not a fixed number; it is then io2 by default. A whole
          number.
        type: raw
      EBS_CSI_RABBITMQ_STORAGE_CLASS_IOPS:
        description: The IOPS of this disk class. A whole number.
        type: raw
        default: 3000
      EBS_CSI_RABBITMQ_STORAGE_CLASS_THROUGHPUT:
        description: The MiB/s of this disk class. A whole number.
        type: raw
        default: 400
      EBS_CSI_CRUNCHY_STORAGE_CLASS_NAME:
        description: Disk class for PostgreSQL.
        type: raw
        default: gp3-vol-pg
      EBS_CSI_CRUNCHY_STORAGE_CLASS_VOLUME_TYPE:
        description: The volume type of this disk class. One of V(gp3), V(io1), V(io2).
        type: raw
        default: gp3
      EBS_CSI_CRUNCHY_STORAGE_CLASS_IOPSPERGB:
        description: The IOPS of this disk class for each GiB, not a fixed number; it is then io2 by default. A whole
          number.
        type: raw
      EBS_CSI_CRUNCHY_STORAGE_CLASS_IOPS:
        description: The IOPS of this disk class. A whole number.
        type: raw
        default: 5000
      EBS_CSI_CRUNCHY_STORAGE_CLASS_THROUGHPUT:
        description: The MiB/s of this disk class. A whole number.
        type: raw
        default: 400
      EBS_CSI_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY:
        description: What becomes of a released disk. One of V(Delete), V(Retain).
        type: raw
        default: Delete
      AZURE_RABBITMQ_STORAGE_CLASS_NAME:
        description: Disk class for RabbitMQ.
        type: raw
        default: managed-csi-premium-v2-mq
      AZURE_RABBITMQ_STORAGE_CLASS_SKU_NAME:
        description: The SKU of this disk class. One of V(PremiumV2_LRS), V(UltraSSD_LRS).
        type: raw
        default: PremiumV2_LRS
      AZURE_RABBITMQ_STORAGE_CLASS_DISKIOPS:
        description: The IOPS of this disk class. A whole number.
        type: raw
        default: 3000
      AZURE_RABBITMQ_STORAGE_CLASS_THROUGHPUT:
        description: The MiB/s of this disk class. A whole number.
        type: raw
        default: 400
      CREATE_AZURE_RABBITMQ_STORAGE_CLASS:
        description: Whether to create this disk class. True or false.
        type: raw
        default: true
      AZURE_RABBITMQ_STORAGE_CLASS:
        description: Fields to merge over the manifest of this disk class. A mapping.
        type: raw
      AZURE_CRUNCHY_STORAGE_CLASS_NAME:
        description: Disk class for PostgreSQL.
        type: raw
        default: managed-csi-premium-v2-pg
      AZURE_CRUNCHY_STORAGE_CLASS_SKU_NAME:
        description: The SKU of this disk class. One of V(PremiumV2_LRS), V(UltraSSD_LRS).
        type: raw
        default: PremiumV2_LRS
      AZURE_CRUNCHY_STORAGE_CLASS_DISKIOPS:
        description: The IOPS of this disk class. A whole number.
        type: raw
        default: 5000
      AZURE_CRUNCHY_STORAGE_CLASS_THROUGHPUT:
        description: The MiB/s of this disk class. A whole number.
        type: raw
        default: 400
      AZURE_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY:
        description: What becomes of a released disk. One of V(Delete), V(Retain).
        type: raw
        default: Delete
      CREATE_AZURE_CRUNCHY_STORAGE_CLASS:
        description: Whether to create this disk class. True or false.
        type: raw
        default: true
      AZURE_CRUNCHY_STORAGE_CLASS:
        description: Fields to merge over the manifest of this disk class. A mapping.
        type: raw
      GCP_RABBITMQ_STORAGE_CLASS_NAME:
        description: Disk class for RabbitMQ.
        type: raw
        default: pd-ssd-mq
      GCP_RABBITMQ_STORAGE_CLASS_DISK_TYPE:
        description: The disk type of this class. One of V(pd-ssd), V(pd-balanced), V(pd-extreme).
        type: raw
        default: pd-ssd
      CREATE_GCP_RABBITMQ_STORAGE_CLASS:
        description: Whether to create this disk class. True or false.
        type: raw
        default: true
      GCP_RABBITMQ_STORAGE_CLASS:
        description: Fields to merge over the manifest of this disk class. A mapping.
        type: raw
      GCP_CRUNCHY_STORAGE_CLASS_NAME:
        description: Disk class for PostgreSQL.
        type: raw
        default: pd-ssd-pg
      GCP_CRUNCHY_STORAGE_CLASS_DISK_TYPE:
        description: The disk type of this class. One of V(pd-ssd), V(pd-balanced), V(pd-extreme).
        type: raw
        default: pd-ssd
      GCP_CRUNCHY_STORAGE_CLASS_RECLAIM_POLICY:
        description: What becomes of a released disk. One of V(Delete), V(Retain).
        type: raw
        default: Delete
      CREATE_GCP_CRUNCHY_STORAGE_CLASS:
        description: Whether to create this disk class. True or false.
        type: raw
        default: true
      GCP_CRUNCHY_STORAGE_CLASS:
        description: Fields to merge over the manifest of this disk class. A mapping.
        type: raw
