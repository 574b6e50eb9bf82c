"""Tries the LDAP settings of sitedefault.yaml as Viya will: it binds, and finds users, groups and the administrator."""

from __future__ import annotations

import contextlib
import functools
import re
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from ...module_utils._base import files, paths
from ...module_utils._base.errors import ConvoyError, missing_library
from ...module_utils._base.findings import Finding, Level, failure, or_passed, skipped, unknown, warning
from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import one_line
from ...module_utils._kube.fields import leaves
from ...module_utils._kube.secrets import texts_in
from .._viya import site_checks
from .._viya.site_config import own_files
from .certificate_checks import trusted_text
from .network_checks import address_of
from .view import PROBE_SECONDS, SiteView

_LDAP = "sas.identities.providers.ldap"
_REFERENCE = re.compile(r"\$\{([^}]+)\}")
# Viya's own defaults are those for Active Directory.
_USUAL_CLASSES, _USUAL_ACCOUNT_ID = {"user": "user", "group": "group"}, "sAMAccountName"
_NO_SUCH_OBJECT, _BUSY = 32, (51, 52)  # LDAP's result codes
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[\s\w+/=]+-----END CERTIFICATE-----")


def identities(site: SiteView) -> list[Finding]:
    try:
        content = site_checks.read_site_default(site.settings)
    except ConvoyError:
        return [unknown("sitedefault.yaml cannot be read.")]
    properties = _properties(content)
    if not (properties.get(f"{_LDAP}.connection.host") or properties.get(f"{_LDAP}.connection.url")):
        return [skipped("sitedefault.yaml names no LDAP server.")]
    if site.settings.V4_CFG_EMBEDDED_LDAP_ENABLE and properties.get(f"{_LDAP}.connection.host") == "ldap-svc":
        return [skipped("The embedded LDAP server comes with Viya.")]
    if any(site_checks.PLACEHOLDER.search(value) for name, value in properties.items() if name.startswith(_LDAP)):
        return [unknown("The LDAP settings still have a placeholder.")]
    site.run.redactor.learn_secrets([properties.get(f"{_LDAP}.connection.password")])
    found = list(_Directory(properties, _trust(site, content)).findings())
    if any(finding.level is Level.FAIL for finding in found) and site.connected and site.installed:
        since = "The Viya that runs has read sitedefault.yaml only as it first started, and may have other settings."
        return [warning(one.message, f"{one.fix} {since}") if one.level is Level.FAIL else one for one in found]
    return found


def _properties(content: Object) -> dict[str, str]:
    """By their whole names, however the file nests them. Those for the service win over those for all."""
    flat = {}
    for service in ("application", "identities"):
        tree = dig(content, "config", service)
        for path in leaves(tree) if isinstance(tree, dict) else ():
            if (value := paths.get(tree, path)) not in (None, "", "~", "null", {}, []):
                flat[".".join(map(str, path))] = str(value)
    return {
        name: value if name.endswith("password") else _REFERENCE.sub(lambda match: flat.get(match[1], match[0]), value)
        for name, value in flat.items()
    }


def _trust(site: SiteView, content: Object) -> ssl.SSLContext:
    """The public CAs, and all those that the user gives Viya in any way."""
    root = site.settings.deploy_dir
    own = (files.read_bytes(str(root / path), "the file").decode(errors="replace") for path in own_files(root))
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Java is not strict, and many a company's CA would not pass
    for certificate in _PEM.findall("\n".join([trusted_text(site), *texts_in(content.get("cacerts")), *own])):
        with contextlib.suppress(ssl.SSLError):
            context.load_verify_locations(cadata="\n".join(map(str.strip, certificate.splitlines())))
    return context


class _Directory:
    def __init__(self, properties: dict[str, str], trust: ssl.SSLContext) -> None:
        self._properties, self._trust = properties, trust
        host, port = self._get("connection.host"), self._get("connection.port") or "389"
        self._url = (self._get("connection.url").split() or [f"ldap://{host}:{port}"])[0]
        self._name = f"The LDAP server {self._url}"
        self._tls_error: ssl.SSLError | None = None

    def _get(self, name: str) -> str:
        return self._properties.get(f"{_LDAP}.{name}", "")

    def findings(self) -> Iterator[Finding]:
        try:
            import ldap3
            from ldap3.core.exceptions import LDAPException, LDAPStartTLSError
        except ImportError:
            raise missing_library("ldap3", "to check the LDAP settings") from None
        try:
            parts = urlsplit(self._url)
            host, is_ldaps = parts.hostname or "", parts.scheme == "ldaps"
            port = parts.port or (636 if is_ldaps else 389)
        except ValueError:
            host = ""
        if not host or parts.scheme not in ("ldap", "ldaps"):
            yield failure(f"{self._url} in sitedefault.yaml is no LDAP URL.", "Write it like ldaps://HOST:636.")
            return
        starts_tls = not is_ldaps and self._get("connection.startTLS.mode").lower() not in ("", "none")
        is_anonymous = self._get("connection.anonymousBind").lower() == "true" or not self._get("connection.userDN")
        user, password = (
            ("", "") if is_anonymous else (self._get("connection.userDN"), self._get("connection.password"))
        )
        if user and not password:
            yield failure(f"sitedefault.yaml has no password for {user}.", f"Set {_LDAP}.connection.password.")
            return
        out_of_reach = "The cluster may reach it all the same. Run the preflight on a host that can."
        if not (address := address_of(host)):
            yield unknown(f"{self._name} was not checked: its name does not resolve on this host.", out_of_reach)
            return
        tls = ldap3.Tls()
        tls.wrap_socket = functools.partial(self._secure, host)  # ldap3's own takes either the public CAs or others
        server = ldap3.Server(address, port, is_ldaps, get_info=ldap3.NONE, tls=tls, connect_timeout=PROBE_SECONDS)
        # A referral would take the password to another host.
        options = {"auto_referrals": False, "read_only": True, "receive_timeout": 10, "check_names": False}
        # As bytes, since ldap3 would normalise a text, and Viya does not.
        connection = ldap3.Connection(server, user or None, password.encode() or None, **options)
        is_open = False
        try:
            connection.open()
            is_open = True
            if starts_tls and not connection.start_tls(read_server_info=False):
                yield self._without_start_tls()
                return
            yield from self._logged_in(connection, is_ldaps or starts_tls)
        except (LDAPException, OSError) as error:
            if self._tls_error:
                yield self._untrusted(self._tls_error)
            elif isinstance(error, LDAPStartTLSError):
                yield self._without_start_tls()
            else:
                hint = "If that port is for TLS, write ldaps://." if is_open and not is_ldaps else ""
                said = one_line(str(connection.last_error or error))
                yield unknown(f"{self._name} could not be checked from this host: {said}.", hint or out_of_reach)
        finally:
            with contextlib.suppress(LDAPException, OSError):
                connection.unbind()

    def _secure(self, host: str, connection: Any, do_handshake: bool = True) -> None:
        try:
            connection.socket = self._trust.wrap_socket(connection.socket, server_hostname=host)
        except (ssl.SSLError, ConnectionResetError) as error:
            self._tls_error = error if isinstance(error, ssl.SSLError) else ssl.SSLError(str(error))
            raise OSError(str(error)) from None

    def _untrusted(self, error: ssl.SSLError) -> Finding:
        if isinstance(error, ssl.SSLCertVerificationError):
            return failure(
                f"{self._name} has a certificate that Viya would not trust: {error.verify_message.rstrip('.')}.",
                "Put its CA into the folder V4_CFG_TLS_TRUSTED_CA_CERTS, and use a host name that the certificate has.",
            )
        return failure(f"{self._name} does not speak TLS.", "Give its port for ldaps, usually 636.")

    def _without_start_tls(self) -> Finding:
        return failure(f"{self._name} does not offer StartTLS.", "Turn it on there, or use ldaps.")

    def _logged_in(self, connection: Any, is_secure: bool) -> Iterator[Finding]:
        if not connection.bind(read_server_info=False):  # only once, which locks no account
            result, user = connection.result, connection.user or "an anonymous user"
            problem = f"{self._name} refuses the login of {user}: {result['description']}."
            fix = f"Correct url, userDN and password under {_LDAP}.connection."
            yield unknown(problem) if result["result"] in _BUSY else failure(problem, fix)
            return
        if connection.user and not is_secure:
            yield warning(f"{self._name} gets all passwords without TLS.", "Use ldaps.")
        problems = [found for what in _USUAL_CLASSES if (found := self._lack_of(connection, what))]
        administrator = self._properties.get("sas.identities.administrator") or self._properties.get("administrator")
        if administrator and not problems and (found := self._lack_of(connection, "user", administrator)):
            problems.append(found)
        whom = f"users, groups and the administrator {administrator}" if administrator else "users and groups"
        yield from or_passed(problems, f"{self._name} accepts the login, and has {whom}.")

    def _lack_of(self, connection: Any, what: str, account: str = "") -> Finding | None:
        from ldap3.core.exceptions import LDAPAttributeError, LDAPInvalidDnError, LDAPInvalidFilterError
        from ldap3.utils.conv import escape_filter_chars

        base, where = self._get(f"{what}.baseDN"), f"{_LDAP}.{what}"
        if not base:
            return failure(f"sitedefault.yaml has no baseDN for {what}s.", f"Set {where}.baseDN.")
        query = (
            self._get(f"{what}.objectFilter")
            or f"objectClass={self._get(f'{what}.objectClass') or _USUAL_CLASSES[what]}"
        )
        query = query if query.startswith("(") else f"({query})"
        if account:
            query = f"(&{query}({self._get('user.accountId') or _USUAL_ACCOUNT_ID}={escape_filter_chars(account)}))"
        try:
            connection.search(base, query, size_limit=1, time_limit=8)
        except (LDAPInvalidFilterError, LDAPInvalidDnError, LDAPAttributeError):
            return failure(f"The filter {query} or the baseDN {base} is malformed.", f"Correct it under {where}.")
        if any(entry["type"] == "searchResEntry" for entry in connection.response or ()):
            return None
        if connection.result["result"] == _NO_SUCH_OBJECT:
            return failure(f"{self._name} has no {base}, or hides it from this login.", f"Correct {where}.baseDN.")
        if connection.result["result"]:
            return unknown(f"{self._name} did not search {base}: {connection.result['description']}.")
        if account:
            problem = f"{self._name} has no administrator {account}: nothing below {base} matches {query}."
            return failure(problem, f"Correct sas.identities.administrator, or {where}.accountId.")
        return failure(
            f"{self._name} shows this login no {what} below {base} that matches {query}.",
            f"Correct {where}.objectFilter.",
        )
