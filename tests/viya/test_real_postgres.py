"""The preflight's checks of an external database, against the real PostgreSQL server and psql."""

import os
from pathlib import Path

import pytest

from lab import pki
from lab.postgres import postgres
from lab.programs import postgres_programs
from support.gateway import QuietHandler, Server

ADMIN, PASSWORD = "pgadmin", 'it\'s "{{ odd }}" #$x'


@pytest.fixture
def expect(offline):
    offline.env["PATH"] = f"{postgres_programs()}{os.pathsep}{offline.env['PATH']}"
    offline.variables["preflight_skip"] = ["inputs.kustomization"]  # it takes the longest

    def expect(port, check, level, text="", **keys):
        server = {"internal": False, "fqdn": "localhost", "server_port": port, "admin": ADMIN, "password": PASSWORD}
        found = offline.verdict(f"inputs.{check}", V4_CFG_POSTGRES_SERVERS={"default": server | keys})
        assert (found[0], text in found[1], "canary" in found[1]) == (level, True, False), found

    return expect


def test_server_that_demands_tls(offline, expect, tmp_path):
    ca = pki.issue("rds")
    with postgres(tmp_path / "postgres", ADMIN, PASSWORD, pki.issue("db", ca, ["localhost"])) as port:
        expect(port, "postgres_ca", "fail", "does not chain")
        trusted = Path(offline.write("../cas/ca.pem", ca.certificate_pem)).parent
        offline.variables["V4_CFG_TLS_TRUSTED_CA_CERTS"] = str(trusted)
        expect(port, "postgres_ca", "pass")
        expect(port, "database", "fail", "SharedServices on localhost does not exist")
        expect(port, "database", "pass", database="postgres")
        expect(port, "database", "fail", "refuses the login of pgadmin", password="canary-wrong")
        expect(port, "database", "fail", "refuses the login of stranger", admin="stranger")
        expect(port, "database", "fail", "without TLS", database="postgres", ssl_enforcement_enabled=False)


def test_server_without_tls_and_then_none(expect, tmp_path):
    with postgres(tmp_path / "postgres", ADMIN, PASSWORD) as port:
        expect(port, "postgres_ca", "fail", "does not offer TLS")
        expect(port, "database", "fail", "offers no TLS", database="postgres")
        expect(port, "postgres_ca", "skip", "without TLS", ssl_enforcement_enabled=False)
        expect(port, "database", "pass", database="postgres", ssl_enforcement_enabled=False)
    expect(port, "postgres_ca", "warn", "cannot be reached from this host")
    expect(port, "database", "unknown", "Connection refused")
    expect(port, "database", "unknown", "Check fqdn and server_port")


def test_another_server_on_the_port(expect):
    class Greeter(QuietHandler):
        def handle(self):
            self.request.recv(8)
            self.request.sendall(b"220 ready\r\n")

    with Server(Greeter) as server:
        expect(int(server.url.rpartition(":")[2]), "postgres_ca", "warn", "is not PostgreSQL")
