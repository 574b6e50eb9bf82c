"""A real OpenLDAP server on loopback, which shows its entries only to those who have logged in."""

import contextlib
import os
import socket
import subprocess

from .api import until
from .programs import openldap

BASE, ADMIN = "dc=example,dc=com", "cn=admin,dc=example,dc=com"


@contextlib.contextmanager
def directory(folder, password, entries, identity):
    """Yields its ports for ldap and for ldaps, and the file of its log. `entries` is LDIF."""
    root, config, log = openldap(), folder / "slapd.conf", folder / "log"
    (folder / "data").mkdir(parents=True)
    (folder / "server.crt").write_text(identity.certificate_pem)
    (folder / "server.key").write_text(identity.key_pem)
    lines = [f"include {root}/etc/ldap/schema/{name}.schema" for name in ("core", "cosine", "nis", "inetorgperson")]
    lines += [f"TLSCertificateFile {folder}/server.crt", f"TLSCertificateKeyFile {folder}/server.key"]
    lines += ["database ldif", f"directory {folder}/data", f"suffix {BASE}", f"rootdn {ADMIN}", f"rootpw {password}"]
    config.write_text("\n".join([*lines, "access to * by users read by anonymous auth", ""]))
    env = {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, root.glob("usr/lib/*-linux-*")))}
    slapd, top = root / "usr/sbin/slapd", f"dn: {BASE}\nobjectClass: domain\ndc: example\n\n"
    subprocess.run([slapd, "-T", "add", "-f", config], input=top + entries, text=True, env=env, check=True)
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        plain, secure = one.getsockname()[1], other.getsockname()[1]
    command = [slapd, "-f", config, "-d", "stats", "-h", f"ldap://127.0.0.1:{plain} ldaps://127.0.0.1:{secure}"]
    with log.open("w") as file, subprocess.Popen(command, env=env, stdout=file, stderr=file) as process:
        try:
            until(lambda: process.poll() is not None or "slapd starting" in log.read_text())
            assert process.poll() is None, log.read_text()
            yield plain, secure, log
        finally:
            process.terminate()
