"""The folders that Viya needs on the shared file system, made over SSH."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from ...module_utils._base import programs
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.private_files import private_folder, write_tree
from .._runs import Run

_SCRIPT = """
set -e
[ -d "$1" ] || { echo "$1 does not exist there. Mount the share, or set JUMP_SVR_RWX_FILESTORE_PATH." >&2; exit 3; }
owner=nobody group=nobody
if getent group nfsnobody >/dev/null; then owner=nfsnobody group=nfsnobody; fi
if getent group nogroup >/dev/null; then group=nogroup; fi
owner=${4:-$owner} group=${5:-$group}
for name in bin homes data astores; do
  folder="$1/$2/$name"
  [ ! -d "$folder" ] || continue
  echo "convoy-made $name"
  [ "$3" = check ] || install -d -m 0777 -o "$owner" -g "$group" "$folder"
done
"""


def make_folders(run: Run) -> None:
    """A folder that is there is left as its users have set it up."""
    settings = run.settings
    host, share = settings.JUMP_SVR_HOST, settings.JUMP_SVR_RWX_FILESTORE_PATH
    arguments = [share, settings.NAMESPACE, "check" if run.check_mode else "make"]
    arguments += [settings.folder_owner or "", settings.folder_group or ""]
    remote = shlex.join(["sudo", "-n", "sh", "-s", "--", *arguments])
    with private_folder("convoy-ssh-") as folder:
        key = settings.JUMP_SVR_PRIVATE_KEY
        if not (key and os.access(key, os.R_OK)):  # a vars file is handed on with the paths of another machine
            key = f"{folder}/key"
            write_tree(Path(folder), {"key": f"{settings.state.ssh_key.strip()}\n".encode()})
        options = ["-oBatchMode=yes", "-oStrictHostKeyChecking=accept-new", "-oConnectTimeout=15"]
        options.append("-oLogLevel=ERROR")  # or the server's banner would bury the cause of a failure
        command = ["ssh", *options, "-i", key, "-l", settings.JUMP_SVR_USER, "--", host, remote]
        what = f"Making the share's folders on {host}"
        try:
            output = programs.run(command, settings.env, 120, what, given=_SCRIPT.encode())
        except programs.ProgramFailed as error:
            if "sudo: a password is required" not in error.said:  # also its answer to a user who may not sudo at all
                raise
            raise ConvoyError(
                f"{what} failed: {settings.JUMP_SVR_USER} may not use sudo there without a password.",
                "Allow that with NOPASSWD in its sudoers, or set JUMP_SVR_USER to a user who may.",
            ) from None
    if b"convoy-made" in output:
        run.did(f"The share's folders on {host}: {output.count(b'convoy-made')} created.")
