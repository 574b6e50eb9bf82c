"""Logins, dependencies, a post-renderer and a history limit, with the real Helm 3 and 4 and a real OCI registry."""

import json
import shutil
import subprocess

import pytest

from lab import registry
from support import charts
from support import objects as o
from support.helm_runs import Releases, outcomes, own_chart
from support.private_charts import PASSWORD, USER, private_repository


@pytest.fixture(params=["3", "4"])
def helm(request, space, tmp_path):
    return Releases(space, tmp_path, request.param)


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def spying(helm):
    """Parameters with which every command line and environment of helm ends up in the file `calls`."""
    return {
        "binary_path": script(helm.folder / "spy", f'(echo "$@"; env) >> {helm.folder}/calls; exec {helm.program} "$@"')
    }


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.skipif(not shutil.which("apt-get"), reason="the registry is a Debian package")
def test_login_for_an_oci_registry(helm, tmp_path):
    with registry.with_login(tmp_path / "registry") as (address, user, password):
        (tmp_path / "app.tgz").write_bytes(charts.packed())
        pusher = {"HOME": str(tmp_path / "pusher")}
        for command in (
            ["registry", "login", address, f"--username={user}", "--password-stdin"],
            ["push", tmp_path / "app.tgz", f"oci://{address}/charts"],
        ):
            subprocess.run([helm.program, *command, "--plain-http"], input=password, env=pusher, text=True, check=True)
        release = helm.app(repo=f"oci://{address}/charts", plain_http=True)
        assert "repo_username and repo_password" in helm(release).error()
        refused = helm({**release, "repo_username": user, "repo_password": "canary-wrong"})
        assert ("repo_username and repo_password" in refused.error(), "canary" in refused.all_text) == (True, False)
        result = helm({**release, "repo_username": user, "repo_password": f"{password}\n"}, **spying(helm)).ok()
    traces = b"".join(files_in(tmp_path / "helm").values()) + (tmp_path / "calls").read_bytes()
    assert (outcomes(result), password in result.all_text, password.encode() in traces) == (
        [("created", 1)],
        False,
        False,
    )
    assert not list((tmp_path / "helm").rglob("config.json"))


def test_login_for_a_repository(helm):
    login = {"repo_username": USER, "repo_password": PASSWORD}
    with private_repository() as server, private_repository(archives_at=f"{server.charts}/") as front:
        releases = (
            helm.app("named", repo=server.charts, **login),
            {"name": "archive", "chart": f"{server.charts}/app-1.0.0.tgz", **login},
            helm.app("passed", repo=front.charts, pass_credentials=True, **login),
        )
        result = helm(*releases, check=True, **spying(helm)).ok()
        assert "401 Unauthorized" in helm(helm.app(repo=front.charts, **login), check=True).error()
    assert "canary" not in result.all_text + (helm.folder / "calls").read_text()


def test_login_for_a_dependency(helm):
    with private_repository() as server:
        with (helm.folder / "app/Chart.yaml").open("a") as head:
            head.write(f"dependencies: [{{name: app, alias: inner, version: 1.0.0, repository: '{server.charts}'}}]")
        assert "For a dependency, store a login" in helm.give(fields={"dependency_update": True}, check=True).error()
        command = [helm.program, "repo", "add", "mine", server.charts, f"--username={USER}", "--password-stdin"]
        subprocess.run(command, input=PASSWORD, env=helm.env, text=True, check=True)
        helm.give(fields={"dependency_update": True}, check=True).ok()


def test_dependencies_are_fetched_into_a_copy_and_the_lock_counts(helm, tmp_path):
    space, folder = helm.space, tmp_path / "charts/shop"
    release = own_chart(folder, "")
    own_chart(tmp_path / "charts/common", json.dumps(o.account("one")))
    with charts.repository() as server:

        def needs(version):
            listed = [
                {"name": "app", "version": version, "repository": server.url},
                {"name": "common", "version": "1.0.0", "repository": "file://../common"},
            ]
            head = {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": listed}
            (folder / "Chart.yaml").write_text(json.dumps(head))

        needs(">=1.0.0")
        assert "dependency_update: true" in helm(release).error()
        release["dependency_update"], before = True, files_in(tmp_path / "charts")
        assert [helm(release).ok().changed for _ in range(2)] == [True, False]
        assert (files_in(tmp_path / "charts"), space.names("deployments")) == (before, ["shop"])
        (tmp_path / "charts/common/templates/all.yaml").write_text(json.dumps(o.account("two")))
        helm(release).ok()
        assert space.names("serviceaccounts") == ["two"]

        subprocess.run(
            [helm.program, "dependency", "update", folder], env={"HOME": str(tmp_path / "author")}, check=True
        )
        shutil.rmtree(folder / "charts")
        lock = (folder / "Chart.lock").read_text()
        needs("1.0.0")  # the lock no longer fits
        helm(release, check=True).ok()
        assert (folder / "Chart.lock").read_text() == lock
    assert "Check the repository's URL" in helm(release).error()


def test_post_renderer_whose_input_changes_beside_an_autoscaler(helm, tmp_path):
    space, word = helm.space, tmp_path / "word"
    objects = o.deployment(spec={"replicas": 1}), o.autoscaler(), o.config_map(a="PLACE", b="{{ randAlpha 9 }}")
    release = own_chart(tmp_path / "shop", "\n---\n".join(map(json.dumps, objects)))
    renderer = script(tmp_path / "render it", f'word=$(cat {word}) && sed "s/PLACE/$word/"')

    def run(**fields):
        changes = [helm({**release, **fields}, wait=False).ok().changed for _ in range(2)]
        return changes, space.get("configmaps", "settings")["data"]["a"]

    assert "Correct the release's post_renderer" in helm({**release, "post_renderer": renderer}).error()
    word.write_text("one")
    assert run(post_renderer=renderer) == ([True, False], "one")
    assert "must print one" in helm({**release, "post_renderer": script(tmp_path / "mute", "cat >/dev/null")}).error()
    space.patch("deployments", "web/scale", {"spec": {"replicas": 3}}, "kube-controller-manager")
    word.write_text("two")
    assert run(post_renderer=renderer) == ([True, False], "two")
    assert (run(), space.get("deployments", "web")["spec"]["replicas"]) == (([True, False], "PLACE"), 3)


def test_history_max(helm):
    for turn in range(3):
        helm.give(turn=turn, fields={"history_max": 2}).ok()
    assert helm.space.names("secrets") == [f"sh.helm.release.v1.app.v{number}" for number in (2, 3)]


def test_helm_is_spared_the_schemas_where_the_server_validates(helm):
    def is_spared(*objects):
        helm.give(*objects, **spying(helm)).ok()
        calls = (helm.folder / "calls").read_text().splitlines()
        return "--disable-openapi-validation" in [line for line in calls if "--timeout=" in line][-1]

    listed = {"apiVersion": "v1", "kind": "List", "items": [o.config_map()]}
    assert (is_spared(o.config_map()), is_spared(listed)) == (True, False)
