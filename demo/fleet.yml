---
# An inventory of two sites for the stand-in Viya of `make shell`, which sets the STAGE_ variables.
viya:
  hosts:
    prod: {V4_CFG_INGRESS_FQDN: prod.localhost}
    dev: {V4_CFG_INGRESS_FQDN: dev.localhost, viya_method: apply}
  vars:
    NAMESPACE: "{{ inventory_hostname }}"
    BASE_DIR: "{{ lookup('env', 'STAGE_FOLDER') }}"
    V4_CFG_CADENCE_NAME: lts
    V4_CFG_CADENCE_VERSION: "2026.03"
    V4_CFG_ORDER_NUMBER: 9ABC12
    V4_CFG_APIM_CLIENT_ID: stand-in-id
    V4_CFG_APIM_CLIENT_SECRET: canary-apim
    V4_CFG_INGRESS_TYPE: ingress
    V4_CFG_RWX_FILESTORE_ENDPOINT: localhost
    V4_CFG_POSTGRES_SERVERS: {default: {internal: true}}
    INGRESS_NGINX_CHART_URL: "{{ lookup('env', 'STAGE_CHARTS') }}"
    CSI_DRIVER_NFS_CHART_URL: "{{ lookup('env', 'STAGE_CHARTS') }}"
    viya_orders_url: "{{ lookup('env', 'STAGE_ORDERS') }}"
    viya_wait_timeout: 120
    status_report_dir: "{{ lookup('env', 'STAGE_FOLDER') }}/reports"
    preflight_report_dir: "{{ status_report_dir }}"
