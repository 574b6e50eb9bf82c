"""With DEPLOY false: the order's files and the deploy folder."""

import os
from pathlib import Path

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.step import before_install
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya import download
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL
from support.gateway import QuietHandler, Server
from support.orders_api import LOGIN, orders_api
from support.viya_order import licence


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def orders(offline):
    with orders_api() as server:
        offline.variables = {
            n: v for n, v in offline.variables.items() if not n.endswith(("ASSETS", "LICENSE", "CERTS"))
        }
        offline.variables |= {
            **LOGIN,
            "viya_orders_url": server.url,
            "V4_CFG_CADENCE_NAME": "lts",
            "V4_CFG_CADENCE_VERSION": "2026.03",
        }
        yield server


def test_private_complete_and_written_once(offline):
    assert offline.perform(INSTALL, check=True).ok().changed
    assert not offline.deploy_dir.exists()
    assert (
        offline.perform(INSTALL, V4_CFG_CR_USER="u", V4_CFG_CR_PASSWORD="p", V4_CFG_CR_URL="https://m.example.com")
        .ok()
        .changed
    )
    operator = (offline.deploy_dir / "operator-deploy-clusterwide/SASDeploymentOperator.yaml").read_text()
    assert ("m.example.com/busybox" in operator, operator.count("name: site-image-pull-secret-")) == (True, 2)
    assert [path for path in offline.deploy_dir.rglob("*") if path.stat().st_mode & 0o077] == []
    offline.write("site-config/vdm/transformers/old.yaml", "left by an earlier run")
    assert [offline.perform(INSTALL).ok().changed for _ in range(2)] == [True, False]
    assert not (offline.deploy_dir / "site-config/vdm/transformers/old.yaml").exists()
    *_, written = yaml.safe_load_all((offline.deploy_dir / "sasdeployment.yaml").read_text())
    assert (
        written["spec"]["userContent"]["files"]["kustomization.yaml"]
        == (offline.deploy_dir / "kustomization.yaml").read_text()
    )


@pytest.mark.parametrize("failing", range(1, 7))
def test_a_failed_write_leaves_the_folder_as_it_was(offline, monkeypatch, failing):
    offline.perform(INSTALL).ok()
    before, rename, calls = content(offline.deploy_dir), Path.rename, []

    def flaky(source, target):
        calls.append(source)
        if len(calls) == failing:
            raise OSError(28, os.strerror(28), str(target))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", flaky)
    assert (
        "No space left"
        in offline.order(version="2025.09").perform(INSTALL, V4_CFG_INGRESS_FQDN="other.example.com").error()
    )
    assert content(offline.deploy_dir) == before


def test_a_kustomization_that_does_not_build_changes_nothing(offline):
    offline.perform(INSTALL).ok()
    offline.write("site-config/mine/kustomization.yaml", {"resources": ["missing.yaml"]})
    before = content(offline.deploy_dir)
    assert "missing.yaml" in offline.perform(INSTALL).error()
    assert content(offline.deploy_dir) == before


def test_downloads_are_kept_and_a_newer_build_comes_only_when_asked_for(offline, orders):
    assert "canary" not in offline.perform(INSTALL).ok().all_text
    assert [rest.rpartition("/")[2] for rest in orders.asked] == ["deploymentAssets", "license", "certificates"]
    orders.newest, orders.asked = "20260202.1", []
    assert (offline.perform(INSTALL).ok().changed, orders.asked) == (False, [])
    assert [offline.perform(INSTALL, V4_CFG_CADENCE_RELEASE="latest").ok().changed for _ in range(2)] == [True, False]
    assert "20260202.1" in (offline.deploy_dir / "sasdeployment.yaml").read_text()


def test_new_assets_bring_their_own_licence(offline, orders):
    offline.perform(INSTALL).ok()
    offline.perform(INSTALL, V4_CFG_CADENCE_VERSION="2025.09", V4_CFG_INGRESS_TYPE="ingress").ok()
    assert orders.asked[-2:] == ["cadenceNames/lts/cadenceVersions/2025.09/license", "certificates"]


def test_the_installed_build_is_the_one_downloaded(offline, orders):
    assert download.obtain(offline.settings(), "20251212.7").assets.build == "20251212.7"


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"V4_CFG_APIM_CLIENT_SECRET": "canary-2"}, "401. Check V4_CFG_APIM_CLIENT_ID"),
        ({"V4_CFG_ORDER_NUMBER": "9XYZ99"}, "Order 9XYZ99 not found"),
        ({"viya_orders_url": "http://127.0.0.1:9"}, "Check the network"),
    ],
)
def test_refused_download(offline, orders, wrong, said):
    message = offline.perform(INSTALL, **wrong).error()
    assert (said in message, "canary" in message, offline.deploy_dir.exists()) == (True, False, False), message


def test_assets_of_another_release_are_shown_with_the_variable(offline):
    message = offline.perform(INSTALL, V4_CFG_CADENCE_VERSION="2025.09").error()
    assert ("lts 2026.03" in message, "is 2025.09" in message) == (True, True)


@pytest.mark.parametrize("days", [9, -2])
def test_a_kept_licence_that_ends_is_fetched_anew(offline, orders, days):
    offline.perform(INSTALL).ok()
    kept = Path(offline.write("license/license.jwt", licence(days)))
    level, message = offline.verdict("inputs.license")
    assert (level, "will be fetched anew" in message) == ("warn", True)
    assert offline.verdict("inputs.license", V4_CFG_APIM_CLIENT_ID=None)[0] == ("warn" if days > 0 else "fail")
    refused = offline.perform(INSTALL, V4_CFG_APIM_CLIENT_SECRET="wrong")
    assert ("could not be renewed" in refused.all_text, refused.get("failed", False)) == (True, days < 0)
    assert [offline.perform(INSTALL).ok().changed for _ in range(2)] == [True, False]
    assert kept.read_text() == licence()


def test_a_damaged_licence_is_fetched_anew_and_one_that_lasts_longer_is_kept(offline, orders):
    offline.perform(INSTALL).ok()
    kept = Path(offline.write("license/license.jwt", "cut short"))
    assert offline.verdict("inputs.license")[0] == "warn"
    offline.perform(INSTALL).ok()
    assert kept.read_text() == licence()
    kept.write_text(licence(9))
    orders.licence = licence(-2)
    assert "ends sooner" in offline.perform(INSTALL).ok().all_text
    assert kept.read_text() == licence(9)


@pytest.mark.parametrize("check", [False, True])
def test_the_checks_that_waited_for_the_assets_are_repeated_after_the_download(offline, orders, check):
    class Empty(QuietHandler):
        def do_HEAD(self):
            self.answer(404, b"")

    def preflight(run):
        result = before_install(run)
        assert (result["passed"], "with --check" in result["table"]) == (True, False), result["table"]
        return result

    with Server(Empty) as mirror:
        result = offline.perform({"preflight": preflight, **INSTALL}, check, V4_CFG_CR_URL=mirror.url)
    assert "inputs.mirror: The mirror" in result.error()
    assert not (offline.deploy_dir / "site.yaml").exists()
