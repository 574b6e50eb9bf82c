"""The steps of an install, run apart from each other."""

import tarfile

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._preflight.step import before_install
from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL, STEPS
from support import objects as o


def steps(*names):
    return {name: INSTALL[name] for name in names}


def test_later_steps_deploy_what_was_built_and_refuse_what_is_out_of_date(viya):
    space, later = viya.space, steps("deploy", "wait")
    viya.variables["viya_method"] = "apply"
    assert "Nothing has been built" in viya.perform(later).error()
    viya.perform(steps("order", "build")).ok()
    assert (space.writes, "There is no Viya" in viya.perform(steps("wait")).error()) == ([], True)

    assert "with another V4_CFG_CAS_WORKER_COUNT" in viya.perform(later, V4_CFG_CAS_WORKER_COUNT=3).error()
    late = viya.write("site-config/mine/late.yaml", o.config_map("late"))
    assert "site-config/mine/late.yaml changed" in viya.perform(later).error()
    assert space.writes == []
    viya.deploy_dir.joinpath(late).unlink()

    site = viya.deploy_dir / "site.yaml"
    site.write_text(site.read_text() + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: edited}}\n")
    viya.program("kustomize", "#!/bin/sh\nexit 1\n")
    assert "is ready" in viya.perform(later, viya_wait_timeout=50).ok().msg
    assert "edited" in space.names("configmaps")


def test_wait_is_red_for_a_build_that_was_not_deployed(viya, operator):
    viya.perform(INSTALL).ok()
    viya.order(build="20260202.1")
    assert "Run the step viya_deploy" in viya.perform(steps("order", "build", "wait")).error()


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', '{"format": 1, "release": 3}'])
def test_damaged_record_is_told_and_mended_by_a_build(site, content):
    site.perform(steps("build")).ok()
    record = site.write(".convoy-build.json", content)
    assert f"{record} is damaged" in site.perform(steps("operator")).error()
    assert not site.perform(steps("build")).ok().changed  # as for a folder of 1.0, which has no record
    site.perform(steps("operator"), check=True).ok()


def test_record_is_made_private_again_like_the_rest_of_the_folder(site):
    site.perform(steps("build")).ok()
    record = site.deploy_dir / ".convoy-build.json"
    record.chmod(0o644)
    site.perform(steps("build")).ok()
    assert record.stat().st_mode & 0o777 == 0o600


def test_the_operator_has_no_time_of_its_own(viya):
    viya.space.kubectl("taint", "nodes", "--all", "closed=true:NoSchedule")
    assert "The operator: " in viya.perform(INSTALL, viya_wait_timeout=2).error()  # and not after ten minutes


def printed_with_preflight(viya, later):
    """All that a play shows, in one line."""
    printed = []

    def printing(step):
        def run_it(run):
            result = run.perform(step)
            printed.extend([result.get("table", result["msg"]), *result["warnings"]])
            assert not result.get("failed"), result["msg"]

        return run_it

    viya.perform({name: printing(step) for name, step in {"preflight": before_install, **later}.items()}).ok()
    return " ".join(" ".join([*printed, *viya.told]).split())


def test_what_the_preflight_has_said_of_an_update_is_not_said_again(viya, operator):
    viya.variables["viya_backup_before_update"] = False
    viya.order(version="2025.09").perform(INSTALL).ok()
    viya.order()
    assert printed_with_preflight(viya, INSTALL).count("deployment notes") == 1


def test_a_file_that_is_not_used_is_named_once(viya):
    viya.write("site-config/top.yaml", o.config_map("note"))
    assert "top.yaml is not used" in " ".join(viya.perform(steps("order", "build")).ok().warnings)
    assert printed_with_preflight(viya, steps("order", "build")).count("top.yaml is not used") == 1


def test_a_failed_update_says_to_deploy_again_and_its_bundle_has_the_operators_side(viya, operator, tmp_path):
    viya.write("site-config/mine/own.yaml", o.config_map("own", word="canary-of-a-file"))
    viya.perform(INSTALL).ok()
    viya.space.patch(
        "sasdeployments", "sas-viya", {"status": {"state": "FAILED", "messages": ["Step failed: no luck"]}}
    )
    said = viya.perform(STEPS["verify"]).error()
    assert ("then deploy again" in said, "blank" in said) == (True, False)
    with tarfile.open(viya.perform(STEPS["support_bundle"], support_bundle_dir=str(tmp_path)).ok().path) as archive:
        files = {one.name.partition("/")[2]: archive.extractfile(one).read().decode() for one in archive}
    shown = yaml.safe_load(files["sasdeployment-sas-viya.yaml"])
    assert (shown["status"]["state"], "site-config/mine/own.yaml" in shown["spec"]["userContent"]["files"]) == (
        "FAILED",
        True,
    )
    assert [name for name in files if name.startswith("operator/sas-deployment-operator-")]
    assert "canary" not in "".join(files.values())
    assert "no luck" in viya.perform(STEPS["status"]).table
    assert viya.perform(INSTALL).ok().warnings == []
