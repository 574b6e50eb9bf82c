"""Runs the real ansible-playbook."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from lab.environment import environment_for
from lab.programs import oldest_core


@dataclass
class Run:
    code: int
    output: str

    def ok(self):
        assert self.code == 0, self.output
        return self.output

    def error(self):
        assert self.code != 0, self.output
        assert "Traceback" not in self.output, self.output
        return self.output


class Playbooks:
    """With the oldest ansible-core, unless `core` or CONVOY_CORE is `own`: the one beside this Python."""

    def __init__(self, folder, cluster, core=None):
        is_own = (core or os.environ.get("CONVOY_CORE")) == "own"
        self.folder, self.python = folder, sys.executable if is_own else str(oldest_core() / "python")
        self.env = {**environment_for(cluster), "ANSIBLE_NOCOLOR": "1", "ANSIBLE_HOME": str(folder / ".ansible")}
        self.env["PATH"] = f"{Path(self.python).parent}{os.pathsep}{self.env['PATH']}"
        self.env["ANSIBLE_CONFIG"] = str(Path(__file__).with_name("ansible.cfg"))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def command(self, *argv, env=None):
        done = subprocess.run(
            list(map(str, argv)),
            cwd=self.folder,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        return Run(done.returncode, done.stdout)

    def play(self, tasks, *flags, env=None, **keywords):
        """`tasks` is a list, or YAML text."""
        head = "".join(f"  {key}: {json.dumps(value)}\n" for key, value in {"hosts": "localhost", **keywords}.items())
        body = tasks if isinstance(tasks, str) else json.dumps(tasks)
        indented = "".join(f"    {line}\n" for line in body.splitlines())
        return self.command(
            "ansible-playbook",
            self.write("play.yml", f"- gather_facts: false\n{head}  tasks:\n{indented}"),
            *flags,
            env=env,
        )

    def other_interpreter(self):
        """This Python under another name, with which a task runs as a module."""
        path = self.write("bin/python", f'#!/bin/sh\nexec {self.python} "$@"\n')
        path.chmod(0o755)
        return str(path)

    def vault(self, *names):
        """Encrypts the files, and returns the flags that open them."""
        flags = ("--vault-password-file", self.write("vault-password", "opensesame"))
        self.command("ansible-vault", "encrypt", *flags, *names).ok()
        return flags


def check(*conditions):
    return {"ansible.builtin.assert": {"that": list(conditions), "quiet": True}}
