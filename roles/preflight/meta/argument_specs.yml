---
argument_specs:
  main:
    short_description: Stop a doomed baseline or Viya install in seconds
    description:
      - Checks this host, the endpoint, the versions, the cluster and the inputs, and changes nothing.
      - It registers C(preflight_result), with C(passed), C(summary) and C(findings).
      - It also checks every variable of the roles C(convoy.k8s.baseline) and C(convoy.k8s.viya).
      # The rest of the description is written by `make docs`.
      - These may be extra vars, Ansible variables, or keys in the file C(CONFIG); see C(docs/variables.md).
      - B(The run)
      - C(CONFIG). The vars file; may be vaulted.
      - C(TFSTATE). Terraform's state; may be vaulted.
      - C(KUBECONFIG). The kubeconfig; by default the state's, or else the environment's.
      - C(BASE_DIR) = C(~). Holds the deploy folders.
      - C(PROVIDER) = C(custom). The cloud. One of C(aws), C(azure), C(gcp), C(custom).
      - C(CLUSTER_NAME). The cluster's name, and its folder; by default that of the kubeconfig's cluster.
      - C(LOADBALANCER_SOURCE_RANGES). Who may reach the load balancers; by default everyone.
      - C(V4_CFG_CADENCE_NAME). By default the assets', or else lts. One of C(lts), C(stable), C(fast).
      - C(V4_CFG_CADENCE_VERSION). By default the assets'. There is no other default.
      - C(V4_CFG_INGRESS_TYPE) = C(contour). `ingress` is ingress-nginx. One of C(contour), C(ingress), C(route), C(istio).
      - C(V4_CFG_TLS_GENERATOR) = C(openssl). What issues certificates. One of C(openssl), C(cert-manager).
      - C(V4_CFG_MANAGE_STORAGE) = C(true). Whether to create storage drivers, classes and shared folders.
      - C(V4_CFG_RWX_FILESTORE_ENDPOINT). The NFS server.
      - C(V4_CFG_RWX_FILESTORE_PATH) = C(/export). Its export.
      - C(V4_CFG_MULTI_ZONE_ENABLED) = C(false). Whether to spread over zones.
      - C(kube_context). The kubeconfig's context; by default its current one.
      - C(viya_cadences). Your own rows for the table of releases, as for version_compat.
      - B(Preflight)
      - C(preflight_waive). Ids of checks whose failure does not stop the play.
      - C(preflight_skip). Ids of checks that are not run.
      - C(preflight_probes) = C(false). Whether to run the live probes, which create Pods and claims.
      - C(preflight_probe_image) = C(busybox:1). Their image; it needs busybox's nc.
      - C(preflight_probe_timeout) = C(90). Seconds that they may take.
      - C(preflight_report_dir). Where to write preflight.json and preflight.html.
      - C(TFVARS). The tfvars of viya4-iac-aws, for the EKS network checks.
      - C(eks_cluster_name). Or an existing cluster; in the preflight, by default CLUSTER_NAME.
      - C(eks_vpc_id). Or a VPC.
      - C(eks_subnet_ids). Its node subnets.
      - C(eks_control_plane_subnet_ids). Its control plane subnets.
      - C(eks_region). Their region.
      - C(eks_egress) = C(auto). Overrides what the routes say of the nodes' way out. One of C(auto), C(available), C(none).
    options:
      preflight_components:
        description: Which of V(baseline) and V(viya) will run. By default those that the tags name, or else both.
        type: list
        elements: str
        default: []
