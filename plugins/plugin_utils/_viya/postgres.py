"""The documents that we generate for PostgreSQL. `role` is a key of V4_CFG_POSTGRES_SERVERS."""

from __future__ import annotations

from ...module_utils._base.objects import Object, new_object
from .._manifests import load
from .recipe import Recipe, add, generator, patch

SHIPPED = {"default": "platform-postgres", "cds-postgres": "cds-postgres"}  # the servers that the assets know
VOLUMES = {
    "postgres": "/spec/instances/0/dataVolumeClaimSpec",
    "backrest": "/spec/backups/pgbackrest/repos/0/volume/volumeClaimSpec",
}
_DATA_SERVER = "webinfdsvr.sas.com"


def cluster_name(role: str) -> str:
    return f"sas-crunchy-{SHIPPED.get(role, role)}"


def storage(r: Recipe, role: str) -> Object:
    target = {"group": "postgres-operator.crunchydata.com", "version": "v1beta1", "kind": "PostgresCluster"}
    operations = []
    for volume, at in VOLUMES.items():
        operations += [
            add(f"{at}/resources/requests", {"storage": r.settings.servers[role][f"{volume}_pvc_storage_size"]}),
            add(f"{at}/accessModes", [r.storage_of(role, volume, "access-mode")]),
            add(f"{at}/storageClassName", r.storage_of(role, volume, "storage-class")),
        ]
    return patch(f"{role}-crunchy-storage", {**target, "name": cluster_name(role)}, *operations)


def _host(r: Recipe, role: str) -> str:
    return f"sql-proxy-{role}" if role in r.settings.proxied_servers else str(r.settings.servers[role]["fqdn"])


def _credentials(role: str) -> Object:
    return {
        "secretRef": {"name": f"{role}-platform-postgres-user"},
        "usernameKey": "username",
        "passwordKey": "password",
    }


def data_server_patch(r: Recipe, role: str) -> Object:
    server = r.settings.servers[role]
    return patch(
        f"{role}-dataserver",
        {"group": _DATA_SERVER, "version": "v1beta1", "kind": "DataServer", "name": f"sas-{SHIPPED[role]}"},
        add("/metadata/annotations/sas.com~1database-server-location", "external"),
        add("/spec/databases/0/name", server["database"]),
        add("/spec/registrations/0/host", _host(r, role)),
        add("/spec/registrations/0/port", server["server_port"]),
        add("/spec/ssl", server["ssl_enforcement_enabled"]),
        add("/spec/users/0/credentials/input", _credentials(role)),
    )


def login_path(role: str) -> str:
    return f"site-config/postgres-{role}-user.env"


def login_file(r: Recipe, role: str) -> bytes:
    return "username={admin}\npassword={password}\n".format(**r.settings.servers[role]).encode()


def login_secret(r: Recipe, role: str) -> Object:
    return generator("Secret", f"{role}-platform-postgres-user", "", type="Opaque", envs=[login_path(role)])


def extra_data_server(r: Recipe, role: str) -> list[Object]:
    server, name = r.settings.servers[role], f"{role}-platform-postgres"
    names = {"serviceName": f"{role}-sas-postgres", "dataServiceName": f"{role}-postgres"}
    spec = {
        "ssl": server["ssl_enforcement_enabled"],
        "registrations": [{**names, "host": _host(r, role), "port": server["server_port"]}],
        "users": [{"name": "dbmsowner", "credentials": {"input": _credentials(role)}}],
        "databases": [{"name": server["database"]}],
    }
    login = {"username": server["admin"], "password": server["password"]}
    return [
        new_object(
            f"{_DATA_SERVER}/v1beta1",
            "DataServer",
            name,
            {"annotations": {"sas.com/default-database": "false"}},
            spec=spec,
        ),
        new_object("v1", "Secret", f"{name}-user", {"labels": {"pg-cluster": server["database"]}}, stringData=login),
    ]


def cloud_sql_proxy(r: Recipe, role: str) -> list[Object]:
    server = r.settings.servers[role]
    return load(
        "cloud-sql-proxy.yml",
        name=f"sql-proxy-{role}",
        account=server["service_account"],
        image=f"gcr.io/cloudsql-docker/gce-proxy:{r.settings.V4_CFG_POSTGRES_CLOUD_SQL_PROXY_VERSION}",
        instances=f"-instances={server['connection_name']}=tcp:0.0.0.0:{server['server_port']}",
        port=server["server_port"],
    )
