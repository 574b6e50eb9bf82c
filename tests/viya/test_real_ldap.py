"""The preflight's check of the LDAP settings, against the real OpenLDAP."""

import pytest
import yaml

from lab import pki
from lab.openldap import ADMIN, BASE, directory

PASSWORD = "canary-${ldap}#ä²"
ENTRIES = f"""\
dn: ou=people,{BASE}
objectClass: organizationalUnit
ou: people

dn: ou=groups,{BASE}
objectClass: organizationalUnit
ou: groups

dn: uid=boss,ou=people,{BASE}
objectClass: inetOrgPerson
uid: boss
cn: boss
sn: boss

dn: cn=admins,ou=groups,{BASE}
objectClass: groupOfUniqueNames
cn: admins
uniqueMember: uid=boss,ou=people,{BASE}
"""
L = "sas.identities.providers.ldap"
CA = pki.issue("company")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with directory(tmp_path_factory.mktemp("ldap"), PASSWORD, ENTRIES, pki.issue("ldap", CA, ["localhost"])) as running:
        yield running


def settings(port, scheme="ldaps", administrator="boss", connection=(), user=(), group=()):
    url = f"{scheme}://${{{L}.connection.host}}:${{{L}.connection.port}}"
    login = {"host": "localhost", "port": port, "url": url, "userDN": ADMIN, "password": PASSWORD}
    application = {
        f"{L}.connection": login | dict(connection),
        f"{L}.user": {
            "baseDN": f"ou=people,{BASE}",
            "accountId": "uid",
            "objectFilter": "(objectClass=person)",
            **dict(user),
        },
        f"{L}.group": {"baseDN": f"ou=groups,{BASE}", "objectClass": "groupOfUniqueNames", **dict(group)},
        "sas.identities": {"administrator": administrator},
    }
    return {"config": {"application": application}}


@pytest.fixture
def verdict(offline):
    offline.variables["preflight_skip"] = ["inputs.kustomization", "inputs.targets"]  # they take the longest
    offline.variables["V4_CFG_TLS_TRUSTED_CA_CERTS"] = offline.write("../ca.pem", CA.certificate_pem)

    def verdict(content, **variables):
        offline.write("site-config/sitedefault.yaml", content)
        level, said = offline.verdict("inputs.identities", **variables)
        assert "canary" not in said
        return level, said

    return verdict


@pytest.mark.parametrize(
    ("changes", "level", "text"),
    [
        ({}, "pass", "has users, groups and the administrator boss"),
        ({"connection": {"password": "canary-wrong"}}, "fail", "invalidCredentials"),
        ({"connection": {"password": None}}, "fail", "has no password"),
        ({"connection": {"anonymousBind": True}}, "fail", "shows this login no user"),
        ({"connection": {"host": "127.0.0.1"}}, "fail", "would not trust"),
        ({"connection": {"host": "ldap.example.com"}}, "unknown", "does not resolve"),
        ({"connection": {"host": "{{ LDAP-HOST }}"}}, "unknown", "placeholder"),
        ({"connection": {"port": 1}}, "unknown", "could not be checked from this host"),
        ({"connection": {"port": "ssl"}}, "fail", "is no LDAP URL"),
        ({"user": {"baseDN": f"ou=staff,{BASE}"}}, "fail", "has no ou=staff"),
        ({"user": {"objectFilter": "(objectClass=person"}}, "fail", "is malformed"),
        ({"group": {"objectClass": "posixGroup"}}, "fail", "no group below"),
        ({"administrator": "nobody"}, "fail", "has no administrator nobody"),
        ({"administrator": "*"}, "fail", "has no administrator *"),
    ],
)
def test_settings_over_ldaps(verdict, server, changes, level, text):
    found = verdict(settings(server[1], **changes))
    assert (found[0], text in found[1]) == (level, True), found


def test_the_password_goes_to_no_server_that_is_not_trusted(verdict, server):
    plain, secure, log = server
    binds = log.read_text().count(" BIND ")
    start_tls = {"connection": {"startTLS": {"mode": "simple"}}}
    for content in (settings(secure), settings(plain, "ldap", **start_tls)):
        assert "would not trust" in verdict(content, V4_CFG_TLS_TRUSTED_CA_CERTS=None)[1]
    assert "does not speak TLS" in verdict(settings(plain))[1]
    assert log.read_text().count(" BIND ") == binds
    assert verdict(settings(plain, "ldap", **start_tls))[0] == "pass"
    assert verdict(settings(plain, "ldap"))[0] == "warn"
    assert (
        verdict({"cacerts": {"own": CA.certificate_pem}, **settings(secure)}, V4_CFG_TLS_TRUSTED_CA_CERTS=None)[0]
        == "pass"
    )


def test_the_file_as_windows_saves_it_and_with_the_administrator_under_its_service(verdict, server):
    content = settings(server[1])
    content["config"]["identities"] = {"administrator": "other"}
    del content["config"]["application"]["sas.identities"]
    assert "no administrator other" in verdict(yaml.safe_dump(content).replace("\n", "\r\n").encode("utf-16"))[1]
