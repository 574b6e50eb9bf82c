"""The keys that a release has in a stack and in helm_batch: create_only and test."""

import base64
import secrets

import pytest

from support import objects as o
from support.helm_runs import hook
from support.stacks import Platform, app, manifests

LOGIN = """
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  password: {{ .Values.password | quote }}
  drawn: {{ randAlpha 12 }}
  {{ .Values.more | default "" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: sum}, data: {sum: {{ sha256sum .Values.password | quote }}}}
"""
ONCE = [{"kind": "Secret", "name": "login"}]


def test_a_password_that_is_drawn_for_each_run_is_written_once(stack):
    def run(**more):
        secret = o.secret(password=secrets.token_hex(10), **more)
        return stack(manifests("base", secret, app(reads="login"), create_only=ONCE)).ok()

    run(dropped="later")
    first = stack.space.get("secrets", "login")["data"]
    assert not run(dropped="later").changed
    assert stack.space.writes == []
    assert run(added="now").changed
    assert not run(added="again").changed
    assert stack.space.get("secrets", "login")["data"] == {**first, "added": base64.b64encode(b"now").decode()}


@pytest.mark.parametrize("task", ["stack", "helm_batch"])
def test_so_is_one_in_the_values_of_a_release(any_helm, task):
    stack, space = any_helm, any_helm.space
    chart = stack.own_chart("api", LOGIN, create_only=ONCE)

    def run(**values):
        release = {**chart, "values": {"password": secrets.token_hex(10), **values}}
        return (stack if task == "stack" else stack.helm)(release).ok()

    run()
    first, checksum = space.get("secrets", "login")["data"], space.get("configmaps", "sum")["data"]
    assert not run().changed
    assert stack.revisions("api") == [1]
    assert run(more="added: now").changed
    assert not run(more="added: now").changed
    assert space.get("secrets", "login")["data"] == {**first, "added": base64.b64encode(b"now").decode()}
    assert space.get("configmaps", "sum")["data"] == checksum


def test_create_only_must_name_an_object_of_the_chart(stack):
    assert "names Secret login" in stack(stack.chart("api", o.config_map(), create_only=ONCE)).error()


def test_preserve_holds_for_a_chart(stack):
    def run(turn):
        stack(stack.chart("api", o.config_map(), turn=turn), preserve=[{"kind": "ConfigMap", "path": "data.key"}]).ok()

    run(0)
    stack.space.patch("configmaps", "settings", {"data": {"key": "theirs"}})
    for turn in (0, 1):
        run(turn)
        assert stack.space.get("configmaps", "settings")["data"] == {"key": "theirs"}


def test_the_task_state_removes_all_releases_of_helm_batch(stack):
    releases = stack.chart("one", o.config_map("one")), stack.chart("two", o.config_map("two"), needs=["one"])
    stack.helm(*releases).ok()
    stack.helm(*releases, state="absent").ok()
    assert stack.space.names("configmaps") == stack.space.names("secrets") == []


@pytest.mark.parametrize("major", ["helm 4", "helm 3"])
def test_a_failed_helm_test_is_red_with_its_log_until_it_has_passed(real, tmp_path, major):
    stack = Platform(real, tmp_path, major[-1])

    def run(script, **params):
        test = hook(
            o.pod("smoke", script=script, pod={"restartPolicy": "Never"}), "test", "before-hook-creation,hook-failed"
        )
        later = manifests("later", o.config_map("later", script=script), needs=["api"])
        return stack(stack.chart("api", o.config_map(), test, test=True), later, **params)

    for _ in range(2):
        result = run("echo the door is shut; exit 3")
        assert result.error()
        assert result.causes[0]["log"] == ["the door is shut"]
        assert real.get("configmaps", "later") is None
    assert [problem["kind"] for problem in stack.info().problems] == ["unready", "unready"]
    run("true").ok()
    assert not run("true").ok().changed
    assert real.writes == []
    assert run("exit 1", rollback=True).rollback["outcome"] == "undone"
    assert not run("true").ok().changed
