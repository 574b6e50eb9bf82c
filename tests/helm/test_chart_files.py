"""What is read from a chart's files, against what the real Helm says of them."""

import subprocess

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.module_utils._helm import chart_files
from support import objects as o


def helm(programs, *arguments):
    return subprocess.run(["helm", *map(str, arguments)], env=programs, capture_output=True, text=True).stdout


def chart(folder, version="1.0.0", encoding="utf-8"):
    folder.mkdir(parents=True)
    (folder / "Chart.yaml").write_text(f"apiVersion: v2\nname: {folder.name}\nversion: {version}\n", encoding)
    return folder


def both_forms(programs, folder):
    helm(programs, "package", folder, "--destination", folder.parent)
    [archive] = folder.parent.glob("*.tgz")
    return folder, archive


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("version", ["1.10.0", "v1.2.3+build.4  # next", "'1.10'"])
def test_name_and_version(programs, tmp_path, version, encoding):
    for path in both_forms(programs, chart(tmp_path / "app", version, encoding)):
        said = yaml.safe_load(helm(programs, "show", "chart", path))
        assert chart_files.identity(str(path)) == (said["name"], said["version"])


@pytest.mark.parametrize("version", ["1.10", "", "[unclosed"])
def test_what_is_not_plain_is_left_to_helm(tmp_path, version):
    assert chart_files.identity(str(chart(tmp_path / "app", version))) is None


def test_damaged_archive_is_left_to_helm(tmp_path):
    (archive := tmp_path / "app.tgz").write_text("<html>Log in</html>")
    assert (chart_files.identity(str(archive)), chart_files.may_have_crds(str(archive))) == (None, True)


@pytest.mark.parametrize("place", ["nowhere", "own", "subchart", "packed subchart", "linked subchart"])
def test_no_crd_is_overlooked(programs, tmp_path, place):
    top = chart(tmp_path / "top/app")
    holder = {"own": top}.get(place) or chart(top / "charts/sub" if place == "subchart" else tmp_path / "sub")
    (holder / "crds").mkdir()
    (holder / "crds/widget.yaml").write_text(yaml.safe_dump(o.crd("example.com", "Widget")))
    (top / "charts").mkdir(exist_ok=True)
    if place == "packed subchart":
        helm(programs, "package", holder, "--destination", top / "charts")
    if place == "linked subchart":
        (top / "charts/sub").symlink_to(holder)
    for path in both_forms(programs, top):
        has_some = "Widget" in helm(programs, "show", "crds", path)
        assert chart_files.may_have_crds(str(path)) == has_some == (place != "nowhere")
