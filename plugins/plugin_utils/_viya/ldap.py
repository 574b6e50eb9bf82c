"""The embedded LDAP server for trials, and the first settings that point Viya at it."""

from __future__ import annotations

from ...module_utils._base.objects import Object, new_object
from ...module_utils._batch.kinds import SAS_CLASS
from .recipe import Recipe, generator

WELL_KNOWN_PASSWORD = "Password123"  # viya4-deployment's, which its users and their scripts know
_IMAGE = "osixia/openldap:1.3.0"
_BASE, _CONFIG = "dc=example,dc=com", "openldap-bootstrap-config"
_GROUPS = {"admins": 2000, "users": 1000}
_USERS = (
    ("viya_admin", 2001, "admins", "administrator", "Admin", "Viya Administrator"),
    ("user1", 7001, "users", "user1", "Tester", "Test User 1"),
    ("user2", 7002, "users", "user2", "Tester", "Test User 2"),
)
_ENVIRONMENT = {
    "LDAP_TLS": "false",
    "LDAP_ADMIN_PASSWORD": WELL_KNOWN_PASSWORD,
    "LDAP_DOMAIN": "example.com",
    "LDAP_REMOVE_CONFIG_AFTER_SETUP": "false",
    "DISABLE_CHOWN": "false",
}


def _entry(name: str, classes: str, **attributes: object) -> str:
    listed = {"dn": f"{name},{_BASE}", "changetype": "add", "objectClass": classes.split(), **attributes}
    return "".join(
        f"{key}: {one}\n" for key, value in listed.items() for one in (value if isinstance(value, list) else [value])
    )


def bootstrap(r: Recipe) -> Object:
    units = [_entry(f"ou={unit}", "organizationalUnit", ou=unit) for unit in ("people", "groups")]
    users = [
        _entry(
            f"uid={uid},ou=people",
            "inetOrgPerson extensibleObject",
            uid=uid,
            uidNumber=number,
            gidNumber=_GROUPS[group],
            cn=common,
            sn=last,
            displayName=shown,
            homeDirectory=f"/home/{uid}",
            mail=f"{uid}@example.com",
            userPassword=WELL_KNOWN_PASSWORD,
            distinguishedName=f"uid={uid},ou=people,{_BASE}",
        )
        for uid, number, group, common, last, shown in _USERS
    ]
    groups = [
        _entry(
            f"cn={group},ou=groups",
            "groupOfUniqueNames extensibleObject",
            cn=group,
            gidNumber=number,
            distinguishedName=f"cn={group},ou=groups,{_BASE}",
            uniqueMember=[f"uid={user[0]},ou=people,{_BASE}" for user in _USERS if user[2] == group],
        )
        for group, number in _GROUPS.items()
    ]
    data = {"LDAP_GROUPS_CONF": "\n".join(units), "LDAP_USERS_CONF": "\n".join(users + groups)}
    return generator("ConfigMap", _CONFIG, "", {**_ENVIRONMENT, **data})


def server(r: Recipe) -> list[Object]:
    def term(key: str, operator: str, *values: str) -> Object:
        return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}

    labels, custom = {"app": "openldap"}, "/container/service/slapd/assets/config/bootstrap/ldif/custom"
    image = {"image": _IMAGE, "imagePullPolicy": "IfNotPresent"}
    items = [
        {"key": f"LDAP_{name.upper()}_CONF", "path": f"{n}-test{name}.ldif", "mode": 0o664}
        for n, name in (("06", "Groups"), ("07", "Users"))
    ]
    preferred = [
        {"weight": 100, "preference": term(SAS_CLASS, "In", "stateless")},
        {"weight": 50, "preference": term(SAS_CLASS, "NotIn", "compute", "cas", "stateful", "connect")},
    ]
    required = {"nodeSelectorTerms": [term("kubernetes.azure.com/mode", "NotIn", "system")]}
    mounts = [{"name": "given", "mountPath": "/given"}, {"name": "writable", "mountPath": custom}]
    env = [{"name": key, "valueFrom": {"configMapKeyRef": {"name": _CONFIG, "key": key}}} for key in _ENVIRONMENT]
    pod = {
        "hostname": "ldap-svc",
        "imagePullSecrets": [],
        "affinity": {
            "nodeAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": preferred,
                "requiredDuringSchedulingIgnoredDuringExecution": required,
            }
        },
        "tolerations": [
            {"key": SAS_CLASS, "operator": "Equal", "value": v, "effect": "NoSchedule"}
            for v in ("stateful", "stateless")
        ],
        # The server edits its bootstrap files, so it needs a copy that it can write to.
        "initContainers": [
            {"name": "copy", **image, "command": ["sh", "-c", f"cp -L /given/*.ldif {custom}"], "volumeMounts": mounts}
        ],
        "containers": [
            {
                "name": "openldap",
                **image,
                "args": ["--copy-service"],
                "ports": [{"containerPort": 389}],
                "env": env,
                "volumeMounts": mounts[1:],
            }
        ],
        "volumes": [
            {"name": "given", "configMap": {"name": _CONFIG, "items": items}},
            {"name": "writable", "emptyDir": {}},
        ],
    }
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return [
        new_object("apps/v1", "Deployment", "openldap", {"labels": labels}, spec=spec),
        new_object(
            "v1",
            "Service",
            "ldap-svc",
            spec={"selector": labels, "ports": [{"name": "ldap", "port": 389, "protocol": "TCP"}]},
        ),
    ]


def site_default() -> Object:
    ldap = "sas.identities.providers.ldap"

    def search(unit: str, key: str, kind: str) -> Object:
        filters = {"objectFilter": f"(objectClass={kind})", "searchFilter": f"{key}={{0}}"}
        return {
            "baseDN": f"ou={unit},{_BASE}",
            "accountId": key,
            "memberOf": "memberOf",
            "objectClass": kind,
            **filters,
        }

    url = f"ldap://${{{ldap}.connection.host}}:${{{ldap}.connection.port}}"
    application = {
        f"{ldap}.connection": {
            "host": "ldap-svc",
            "port": 389,
            "url": url,
            "userDN": f"cn=admin,{_BASE}",
            "password": WELL_KNOWN_PASSWORD,
        },
        f"{ldap}.group": {**search("groups", "cn", "groupOfUniqueNames"), "member": "uniqueMember"},
        f"{ldap}.user": search("people", "uid", "inetOrgPerson"),
        "sas.logon.initial.password": WELL_KNOWN_PASSWORD,
    }
    return {"cacerts": None, "config": {"application": application, "identities": {"administrator": "viya_admin"}}}
