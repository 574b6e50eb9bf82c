"""A deployment assets archive, read into memory and checked. Its content is secret, and no message shows any."""

from __future__ import annotations

import hashlib
import posixpath
import re
import stat
import tarfile
import zlib
from dataclasses import dataclass

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.files import decode
from ...module_utils._base.objects import dig
from ...module_utils._base.words import some
from ...module_utils._base.yaml_reader import read_documents

TOP = "sas-bases"
MAX_BYTES, MAX_MEMBERS = 512 * 1024 * 1024, 100_000  # real assets have 12 MB in 4,000 files
_AGAIN = "Download the assets again."


@dataclass(frozen=True, repr=False)
class Assets:
    path: str
    files: dict[str, bytes]  # by path below sas-bases
    programs: frozenset[str]  # those that are executable

    def has(self, path: str) -> bool:
        return path in self.files or any(name.startswith(f"{path.rstrip('/')}/") for name in self.files)

    def text(self, path: str) -> str:
        if path not in self.files:
            raise ConvoyError(
                f"{self.path} has no {TOP}/{path}.", "Give the deployment assets of a Viya 2022.10 or later."
            )
        return decode(self.files[path], f"{TOP}/{path}")

    def _spec(self, name: str, key: str) -> object:
        path = f".orchestration/{name}.yaml"
        documents = read_documents(self.text(path), f"{TOP}/{path}", lambda text, tag, unquoted: text)
        found = dig(documents[0].value, "spec", key) if documents else None
        if not found:
            raise ConvoyError(f"{TOP}/{path} in {self.path} has no spec.{key}.", _AGAIN)
        return found

    @property
    def cadence(self) -> str:
        return str(self._spec("cadence", "name")).lower()

    @property
    def version(self) -> str:
        return str(self._spec("cadence", "version"))

    @property
    def build(self) -> str:
        return str(self._spec("cadence", "release"))

    @property
    def images(self) -> dict[str, str]:
        found = self._spec("images", "images")
        return found if isinstance(found, dict) else {}

    @property
    def registry_login(self) -> tuple[str, str]:
        """From the literals of a generator, in which a password may hold anything."""
        path = "base/secrets.yaml"
        try:
            documents = read_documents(self.text(path), f"{TOP}/{path}", lambda text, tag, unquoted: text)
        except ConvoyError:
            return "", ""  # kustomize will say what is wrong with the file
        for document in documents:
            literals = {}
            for literal in dig(document.value, "literals") or ():
                key, _sign, value = str(literal).partition("=")
                literals[key] = value
            if literals.get("username") and literals.get("password"):
                return _unquoted(literals["username"]), _unquoted(literals["password"])
        return "", ""


def _unquoted(literal: str) -> str:
    """kustomize takes off one pair of quotes that encloses all of a literal's value."""
    is_quoted = len(literal) > 1 and literal[0] == literal[-1] and literal[0] in "\"'"
    return literal[1:-1] if is_quoted else literal


def read_assets(path: str) -> Assets:
    try:
        with tarfile.open(path) as archive:
            files, programs = _members(archive, path)
            while archive.fileobj.read(1 << 20) and archive.fileobj.tell() < 2 * MAX_BYTES:
                pass  # gzip's own checksum is at the very end
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, incomplete, or not a .tgz archive"
        raise ConvoyError(f"Cannot read the assets {path}: {cause}.", _AGAIN) from None
    assets = Assets(path, files, frozenset(programs))
    _verify(assets)
    return assets


def _members(archive: tarfile.TarFile, path: str) -> tuple[dict[str, bytes], set[str]]:
    files: dict[str, bytes] = {}
    programs = set()
    links = {}
    size = 0
    for number, member in enumerate(archive):
        size += member.size
        if size > MAX_BYTES or number > MAX_MEMBERS:
            raise ConvoyError(f"{path} unpacks to more than {MAX_BYTES >> 20} MiB or {MAX_MEMBERS:,} files.", _AGAIN)
        name = posixpath.normpath(member.name)
        if name in (".", TOP) and member.isdir():
            continue
        target = name
        if member.issym():
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), member.linkname))
        elif member.islnk():  # a hard link's target counts from the top of the archive
            target = posixpath.normpath(member.linkname)
        if not (name.startswith(f"{TOP}/") and target.startswith(f"{TOP}/")) or member.isdev():
            if posixpath.basename(name).startswith("._") and "/" not in name:
                continue  # macOS adds these when it packs a folder
            raise ConvoyError(f"{path} is not safe to unpack: its member {member.name!r} leaves {TOP}/.", _AGAIN)
        inner = name.removeprefix(f"{TOP}/")
        if target != name:
            links[inner] = target.removeprefix(f"{TOP}/")
        elif content := archive.extractfile(member):
            files[inner] = content.read()
            if member.mode & stat.S_IXUSR:
                programs.add(inner)
    for link, target in links.items():  # written as copies, so that nothing is ever unpacked through a link
        linked = [name for name in files if f"{name}/".startswith(f"{target}/")]
        files.update({link + name.removeprefix(target): files[name] for name in linked})
        if sum(map(len, files.values())) > MAX_BYTES or len(files) > MAX_MEMBERS:
            raise ConvoyError(f"The links in {path} expand beyond the limit of {MAX_BYTES >> 20} MiB.", _AGAIN)
    return files, programs


def _verify(assets: Assets) -> None:
    listed = re.findall(r"(?m)^([0-9a-f]{64}) [ *](?:\./)?(.+?)\s*$", assets.text("checksums.txt"))
    wrong = [
        name
        for digest, name in listed
        if name not in assets.files or hashlib.sha256(assets.files[name]).hexdigest() != digest
    ]
    if wrong or not listed:
        problem = f"{some(wrong)} differ from checksums.txt or are missing" if wrong else "checksums.txt lists nothing"
        raise ConvoyError(
            f"The assets {assets.path} are not intact: {problem}.", f"{_AGAIN} Your own changes go in site-config."
        )
