"""plan_digest and expect_plan."""

import secrets

import pytest

from support import objects as o
from support.stacks import app, manifests

RANDOM = """
{apiVersion: v1, kind: Secret, metadata: {name: drawn}, stringData: {key: {{ randAlpha 12 }}, at: "{{ now }}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: run-{{ randAlpha 6 | lower }}}, data: {size: "{{ .Values.size }}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {password: "{{ .Values.drawn }}"}}
"""


def test_the_digest_is_the_same_despite_what_is_drawn_or_allocated(stack):
    chart = stack.own_chart("api", RANDOM, create_only=[{"kind": "Secret", "name": "given"}])

    def parts(size):
        ports = [{"name": f"p{n}", "port": 80 + n} for n in range(size)]
        objects = (
            o.service(type="NodePort", ports=ports),
            o.secret(password=secrets.token_hex(10)),
            app(image=f"a:{size}"),
        )
        base = manifests("base", *objects, create_only=[{"kind": "Secret"}])
        return base, {**chart, "values": {"size": size, "drawn": secrets.token_hex(10)}}

    digests = []
    for size in (1, 2):
        digests += [stack(*parts(size), check=True).ok().plan_digest for _ in range(2)]
        assert stack(*parts(size), expect_plan=digests[-1]).ok().changed
    assert digests[0] == digests[1] != digests[2] == digests[3]
    assert not stack(*parts(2), expect_plan=digests[-1]).ok().changed


def _parts(stack, image="a:2", value="new", password="second-password", more=(), others=()):
    base = manifests("base", o.config_map(key=value), o.secret(password=password), *more)
    return [base, stack.chart("api", app(image=image)), *others]


DEPARTURES = {
    "a manifest": lambda stack: _parts(stack, value="other"),
    "a password": lambda stack: _parts(stack, password="third-password"),
    "a release's value": lambda stack: _parts(stack, image="a:3"),
    "another object": lambda stack: _parts(stack, more=[o.config_map("more")]),
    "a part that is pruned": lambda stack: _parts(stack)[:1],
    "the cluster": lambda stack: (stack.space.patch("configmaps", "settings", {"data": {"key": "x"}}), _parts(stack))[
        1
    ],
}


def test_a_run_whose_changes_differ_writes_nothing_and_shows_its_plan(stack):
    stack(*_parts(stack, "a:1", "old", "first-password")).ok()
    digest = stack(*_parts(stack), prune=True, check=True).ok().plan_digest
    for name, departing in DEPARTURES.items():
        result = stack(*departing(stack), prune=True, expect_plan=digest)
        assert "not the one that expect_plan names" in result.error(), name
        assert set(stack.written()) <= {"convoy-stack-shop", "leases"}, name
        assert not result.changed
        assert any("would update" in line for line in result.progress)
        assert "-password" not in result.all_text
    stack(*_parts(stack), prune=True, expect_plan=result.plan_digest).ok()
    assert stack.image("web") == "a:2"


def test_the_secrets_of_a_first_install_do_not_count(stack):
    """With no uid to key it, a digest of them could be tried against a list of passwords."""
    chart = stack.own_chart("api", RANDOM)
    plans = [
        stack(manifests("base", o.secret(key=word)), {**chart, "values": {"drawn": f"{word}!"}}, check=True).ok()
        for word in ("hunter2", "swordfish")
    ]
    assert plans[0].plan_digest == plans[1].plan_digest


@pytest.mark.parametrize("option", ["expect_plan", "only"])
def test_an_empty_option_is_no_approval_of_all(stack, option):
    assert (
        f"{option} is empty"
        in stack(manifests("base", o.config_map()), **{option: [] if option == "only" else ""}).error()
    )
