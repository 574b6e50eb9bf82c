---
BASE_DIR: "{{ lookup('env', 'STAGE_FOLDER') }}"
V4_CFG_INGRESS_TYPE: contour
V4_CFG_TLS_GENERATOR: cert-manager
V4_CFG_RWX_FILESTORE_ENDPOINT: nfs.example.com
CONTOUR_CHART_URL: "{{ lookup('env', 'STAGE_CHARTS') }}"
CERT_MANAGER_CHART_URL: "{{ CONTOUR_CHART_URL }}"
CSI_DRIVER_NFS_CHART_URL: "{{ CONTOUR_CHART_URL }}"
CONTOUR_CONFIG: {delay: 6}
CERT_MANAGER_CONFIG: {delay: 6}
CSI_DRIVER_NFS_CONFIG: {delay: 6}
baseline_extra_releases:
  - name: extra
    namespace: extra
    create_namespace: true
    chart: app
    repo: "{{ CONTOUR_CHART_URL }}"
    values: {delay: 6, colour: "{{ colour | default('red') }}"}
