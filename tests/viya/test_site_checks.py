"""Mistakes that kustomize passes over are caught before the first write, by the preflight and by the build alike."""

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._viya_steps import INSTALL
from support.viya_builds import transformer

SOUND = transformer("/metadata/labels/mine")


def aimed(**target):
    return {**SOUND, "target": target}


@pytest.mark.parametrize(
    ("path", "content", "check", "text"),
    [
        (
            "mine/t.yaml",
            transformer("/metadata/labels/a", "{{ NFS-SERVER }}"),
            "placeholders",
            "{{ NFS-SERVER }} in line",
        ),
        ("mine/t.yaml", "kind: A\nserver: {{ NFS-SERVER }}\n", "placeholders", "in line 2"),
        ("sitedefault.yaml", "config:\n  host: '{{ LDAP_HOST }}'\n", "placeholders", "sitedefault.yaml still has"),
        ("sitedefault.yaml", "config:\n  password: canary\n   port: 1\n", "sitedefault", "line 3"),
        ("mine/t.yaml", transformer("/metadata/labels/a", "v{{ RAM IN Gi }}"), "placeholders", "{{ RAM IN Gi }}"),
        ("mine/t.yaml", aimed(name="sas-logon", namespace="other"), "targets", "namespace: other"),
        ("sitedefault.yaml", "config:\n  a: 1\nconfig:\n  b: 2\n", "sitedefault", "twice"),
        ("sitedefault.yaml", "config:\napplication:\n  b: 2\n", "sitedefault", "outside of `config:`"),
        ("sitedefault.yaml", "host=canary\n", "sitedefault", "is not one YAML mapping"),
        ("mine/t.yaml", aimed(kind="Deployment", name="sas-logn"), "targets", "Did you mean sas-logon?"),
        ("mine/t.yaml", aimed(kind="Deployments"), "targets", "kind: Deployments"),
        ("mine/t.yaml", aimed(group="batch", kind="Deployment"), "targets", "group: batch"),
        ("mine/t.yaml", aimed(labelSelector="workload.sas.com/class in (a, b)"), "targets", "labelSelector"),
    ],
)
def test_mistakes(offline, path, content, check, text):
    offline.write(f"site-config/{path}", content)
    level, said = offline.verdict(f"inputs.{check}")
    assert (level, text in said, "canary" in said) == ("fail", True, False), said
    assert text in offline.perform(INSTALL).error()
    assert not (offline.deploy_dir / "site.yaml").exists()


def test_what_only_looks_like_one(offline):
    deletion = {**aimed(name="sas-consul"), "patch": "$patch: delete\nkind: StatefulSet\nmetadata: {name: any}\n"}
    files = {
        "README.md": "Replace {{ NFS-SERVER }}.",
        "comment.yaml": "# Replace {{ NFS-SERVER }}\n" + yaml.safe_dump(SOUND),
        "template.yaml": transformer("/spec/template/metadata/annotations", {"a": "{{ .Name }} {{ user }} ${{ A }}"}),
        "hashed.yaml": {**transformer("/data/A"), "target": {"name": "sas-shared-config"}},
        "pattern.yaml": aimed(name="sas-log.*|other", labelSelector="workload.sas.com/class=stateless"),
        "deletion.yaml": deletion,
        "relabel.yaml": {
            **transformer("/metadata/labels/app.kubernetes.io~1name", "other"),
            "target": {"labelSelector": "app.kubernetes.io/name=sas-readiness"},
        },
    }
    for name, content in files.items():
        named = {**content, "metadata": {"name": name}} if isinstance(content, dict) else content
        offline.write(f"site-config/mine/{name}", named)
    found = {one["id"]: one["level"] for one in offline.examine().as_data()["findings"]}
    assert [found[f"inputs.{check}"] for check in ("placeholders", "targets", "sitedefault")] == ["pass"] * 3
    other_product = {**aimed(name="sas-other-product"), "metadata": {"name": "other"}}
    offline.write("site-config/mine/comment.yaml", yaml.safe_dump_all([SOUND, other_product]))
    assert offline.verdict("inputs.targets")[0] == "warn"
    offline.perform(INSTALL).ok()
    assert (offline.deploy_dir / "site.yaml").stat().st_mode & 0o777 == 0o600
