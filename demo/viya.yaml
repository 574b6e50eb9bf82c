---
# A site for the stand-in Viya of `make shell`, which sets the STAGE_ variables. The molecule scenario installs it too.
BASE_DIR: "{{ lookup('env', 'STAGE_FOLDER') }}"
NAMESPACE: viya
V4_CFG_CADENCE_NAME: lts
V4_CFG_CADENCE_VERSION: "2026.03"
V4_CFG_ORDER_NUMBER: 9ABC12
V4_CFG_APIM_CLIENT_ID: stand-in-id
V4_CFG_APIM_CLIENT_SECRET: canary-apim
V4_CFG_INGRESS_TYPE: ingress
V4_CFG_INGRESS_FQDN: localhost
V4_CFG_RWX_FILESTORE_ENDPOINT: localhost
V4_CFG_REPOSITORY_WAREHOUSE: "{{ lookup('env', 'STAGE_ORDERS') }}"
V4_CFG_POSTGRES_SERVERS: {default: {internal: true}}
INGRESS_NGINX_CHART_URL: "{{ lookup('env', 'STAGE_CHARTS') }}"
CSI_DRIVER_NFS_CHART_URL: "{{ lookup('env', 'STAGE_CHARTS') }}"
viya_orders_url: "{{ lookup('env', 'STAGE_ORDERS') }}"
viya_wait_timeout: 120
