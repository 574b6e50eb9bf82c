"""The steps of an install, run apart from each other."""

import pytest

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya.steps import INSTALL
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
