"""The embedded LDAP server for trials, and the first settings that point Viya at it."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._base.objects import Object
from .._manifests import load
from .recipe import Recipe, generator

WELL_KNOWN_PASSWORD = "Password123"  # viya4-deployment's, which its users and their scripts know
_BASE, _CONFIG = "dc=example,dc=com", "openldap-bootstrap-config"
_GROUPS = {"admins": 2000, "users": 1000}


class _User(NamedTuple):
    uid: str
    number: int
    group: str
    common_name: str
    surname: str
    display_name: str


_USERS = (
    _User("viya_admin", 2001, "admins", "administrator", "Admin", "Viya Administrator"),
    _User("user1", 7001, "users", "user1", "Tester", "Test User 1"),
    _User("user2", 7002, "users", "user2", "Tester", "Test User 2"),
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
    lines = []
    for key, value in listed.items():
        values = value if isinstance(value, list) else [value]
        lines += [f"{key}: {one}\n" for one in values]
    return "".join(lines)


def _user_entry(user: _User) -> str:
    return _entry(
        f"uid={user.uid},ou=people",
        "inetOrgPerson extensibleObject",
        uid=user.uid,
        uidNumber=user.number,
        gidNumber=_GROUPS[user.group],
        cn=user.common_name,
        sn=user.surname,
        displayName=user.display_name,
        homeDirectory=f"/home/{user.uid}",
        mail=f"{user.uid}@example.com",
        userPassword=WELL_KNOWN_PASSWORD,
        distinguishedName=f"uid={user.uid},ou=people,{_BASE}",
    )


def _group_entry(group: str) -> str:
    return _entry(
        f"cn={group},ou=groups",
        "groupOfUniqueNames extensibleObject",
        cn=group,
        gidNumber=_GROUPS[group],
        distinguishedName=f"cn={group},ou=groups,{_BASE}",
        uniqueMember=[f"uid={user.uid},ou=people,{_BASE}" for user in _USERS if user.group == group],
    )


def bootstrap(r: Recipe) -> Object:
    units = [_entry(f"ou={unit}", "organizationalUnit", ou=unit) for unit in ("people", "groups")]
    users = [_user_entry(user) for user in _USERS]
    groups = [_group_entry(group) for group in _GROUPS]
    data = {"LDAP_GROUPS_CONF": "\n".join(units), "LDAP_USERS_CONF": "\n".join(users + groups)}
    return generator("ConfigMap", _CONFIG, "", {**_ENVIRONMENT, **data})


def server(r: Recipe) -> list[Object]:
    env = [{"name": key, "valueFrom": {"configMapKeyRef": {"name": _CONFIG, "key": key}}} for key in _ENVIRONMENT]
    return load("openldap.yml", env=env, config=_CONFIG)


def site_default() -> Object:
    return load("openldap-sitedefault.yml", password=WELL_KNOWN_PASSWORD)[0]
