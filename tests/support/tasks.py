"""Calls a task's logic in this process, with the module's own defaults. tests/ansible goes through Ansible."""

import json
import os

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.convoy.k8s.plugins.module_utils._base.invocation import Invocation
from ansible_collections.convoy.k8s.plugins.module_utils._translate.modules import k8s_batch_apply, k8s_batch_wait
from ansible_collections.convoy.k8s.plugins.module_utils._translate.specs import APPLY_SPEC, WAIT_SPEC
from lab.environment import GO_SETTINGS


class Result(dict):
    progress = ()

    def __getattr__(self, key):
        return self[key]

    def ok(self):
        """The result itself, so that it can be used on; fails the test if the task failed."""
        assert not self.get("failed"), self["msg"]
        return self

    def error(self):
        """The message; fails the test if the task passed."""
        assert self.get("failed"), self["msg"]
        return self["msg"]

    @property
    def actions(self):
        return [record["action"] for record in self["objects"]]

    @property
    def all_text(self):
        return json.dumps([self, self.progress])


def call(run, spec, params, env=None, check=False, diff=False):
    validated = ArgumentSpecValidator(spec).validate(
        {name: value for name, value in params.items() if value is not None}
    )
    assert not validated.error_messages
    lines = []
    env = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", **GO_SETTINGS, **(env or {})}
    result = Result(run(Invocation(validated.validated_parameters, env, check, diff, lines.append)))
    result.progress = lines
    return result


def as_text(*documents):
    """As a manifest, which is whole, unlike inline mappings."""
    return "\n---\n".join(document if isinstance(document, str) else json.dumps(document) for document in documents)


def apply(*documents, env=None, check=False, diff=False, **params):
    given = {"definition": as_text(*documents)} if documents else {}
    return call(k8s_batch_apply, APPLY_SPEC, {"wait_timeout": 60, **given, **params}, env, check, diff)


def wait(*documents, env=None, **params):
    given = {"definition": as_text(*documents)} if documents else {}
    return call(k8s_batch_wait, WAIT_SPEC, {"wait_timeout": 60, **given, **params}, env)
