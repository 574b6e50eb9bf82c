import datetime
import functools
import itertools
from collections import deque

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._base.errors import ConvoyError
from ansible_collections.convoy.k8s.plugins.module_utils._base.yaml_reader import read_documents
from ansible_collections.convoy.k8s.plugins.plugin_utils._versions import compatibility, queries, upgrades
from ansible_collections.convoy.k8s.plugins.plugin_utils._versions.minors import parse_minor
from ansible_collections.convoy.k8s.plugins.plugin_utils._versions.releases import Table
from support.shared import SHARED, needs_shared

TABLE = Table()


def ask(*terms, today="2023-01-01", **options):
    warnings = []
    answers = queries.version_compat(terms, options, warnings.append, datetime.date.fromisoformat(today))
    return (answers[0] if terms else answers), " ".join(warnings)


@pytest.mark.parametrize(
    ("terms", "name"),
    [
        (["LTS-2023.03"], "lts 2023.03"),
        (["lts/2023.03"], "lts 2023.03"),
        (["Long-Term Support 2023.10"], "lts 2023.10"),
        (["stable:2023.3"], "stable 2023.03"),
        (["2025.04"], "stable 2025.04"),
        (["lts", 2023.1], "lts 2023.10"),
        (["stable", 2023.1], "stable 2023.10"),
        (["lts 2023.1"], "lts 2023.10"),
        (["lts", 2022.1], "lts 2022.1"),
        (["stable", 2022.1], "stable 2022.10"),
        ([2024.1], "stable 2024.10"),
        ([{"cadence": "stable", "version": "2021.2.4"}], "stable 2021.2.4"),
    ],
)
def test_spellings(terms, name):
    answer, _ = ask(*terms)
    assert f"{answer['cadence']} {answer['version']}" == name


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (2022.1, "'lts 2022.1' or 'stable 2022.10'. An unquoted"),
        ("stable 2023.1", "loses its last zero"),
        ("2023.03", "could mean"),
        ("newest", "not a Viya release"),
        ("lts", "no version"),
    ],
)
def test_what_is_ambiguous_is_refused(term, expected):
    with pytest.raises(ConvoyError, match=expected):
        ask(term)


@pytest.mark.parametrize(
    ("text", "minor"), [("v1.29.6-gke.1326000", 29), ("1.28+", 28), (1.3, 30), ("1.30", 30), (1.25, 25)]
)
def test_kubernetes_spellings(text, minor):
    assert parse_minor(text) == minor


def test_the_answer_of_the_design():
    answer, _ = ask("lts 2022.09", kubernetes="v1.25.11")
    assert (answer["kubernetes"], answer["supported"]) == (["1.21", "1.22", "1.23", "1.24"], False)
    assert answer["alternatives"][:2] == ["lts 2023.03", "lts 2023.10"]
    assert all(text in answer["message"] for text in ("1.21 to 1.24", "1.25", "lts 2023.03"))
    assert ask(kubernetes="1.35")[0][:2] == ["lts 2026.03", "stable 2026.07"]


@pytest.mark.parametrize("name", ["lts 2026.09", "stable 2031.01", "lts 2021.2", "fast 2020"])
def test_unknown_release_warns_and_a_row_settles_it(name):
    answer, warned = ask(name, kubernetes="1.35")
    assert (answer["supported"], answer["min"]) == (None, None)
    assert f"viya_cadences: [{{cadence: {name.split()[0]}, version: '{name.split()[1]}'" in warned
    row = dict(zip(("cadence", "version"), name.split(), strict=True), min="1.34", max=1.4)
    assert ask(name, kubernetes="1.40", table=[row])[0]["supported"] is True


def test_inferred_row_and_opt_in_say_so():
    assert "inferred" in ask("stable 2022.10", kubernetes="1.23")[0]["message"]
    assert ask("lts 2026.03", kubernetes="1.35")[0]["annotations"] == {
        "sas.com/allow-2026.03-to-deploy-to-k8s-1.35": "enabled"
    }
    assert ask("lts 2026.03", kubernetes="1.34")[0]["annotations"] == {}


@pytest.mark.parametrize(
    ("today", "options", "expected"),
    [
        ("2026-12-26", {"kubernetes": "1.35", "provider": "azure"}, ""),
        (
            "2026-12-31",
            {"kubernetes": "1.35", "provider": "azure"},
            "AKS support for Kubernetes 1.35 ends on 2027-03-31",
        ),
        (
            "2026-12-25",
            {"kubernetes": "v1.34.1-eks-abc"},
            "ended on 2026-12-02; paid support runs until 2027-12-02 (data of 2026-08-22)",
        ),
    ],
)
def test_end_of_provider_support(today, options, expected):
    warned = ask("lts 2026.03", today=today, **options)[1]
    assert (expected in warned, bool(warned)) == (True, bool(expected))


def test_every_range_has_a_source():
    assert [str(release) for release in TABLE.releases if release.minors and not release.sources] == []


@needs_shared
def test_table_has_the_reference_facts():
    for row in read_documents((SHARED / "spec/cadences.yml").read_text(), "cadences")[0].value["releases"]:
        answer, _ = ask(f"{row['cadence']} {row['version']}")
        assert (answer["min"], answer["max"], answer["confidence"]) == (
            row["k8s_min"],
            row["k8s_max"],
            row["confidence"],
        )


STATES = [upgrades.VersionPair(release, minor) for release in TABLE.releases for minor in release.minors]


def is_step(a, b):
    return (a.release == b.release and b.minor == a.minor + 1) or (
        a.minor == b.minor and b.release.order > a.release.order
    )


@functools.cache
def steps_from(state):
    return [other for other in STATES if is_step(state, other)]


@pytest.mark.parametrize("part", range(4))
def test_every_plan_is_supported_throughout_and_as_short_as_can_be(part):
    """From every supported state to a rotating sample of all, against a plain breadth-first search."""
    for number, start in list(enumerate(STATES))[part::4]:
        distance, queue = {start: 0}, deque([start])
        while queue:
            state = queue.popleft()
            for following in (s for s in steps_from(state) if s not in distance):
                distance[following] = distance[state] + 1
                queue.append(following)
        for goal in STATES[number % 29 :: 29]:
            plan = upgrades.plan(start, *goal, TABLE)
            assert (len(plan["steps"]) if plan["possible"] else None) == distance.get(goal)
            path = [
                start,
                *(upgrades.VersionPair(TABLE.find(s["release"]), parse_minor(s["kubernetes"])) for s in plan["steps"]),
            ]
            assert all(is_step(a, b) and b.minor in b.release.minors for a, b in itertools.pairwise(path))
            assert not plan["possible"] or path[-1] == goal


@pytest.mark.parametrize(
    ("start", "options", "expected"),
    [
        ("lts 2022.09 1.24", {"to": "lts 2024.03", "to_kubernetes": "1.26"}, "passes through stable"),
        ("lts 2022.09 1.24", {"to": "lts 2024.03", "via_stable": False}, "in 5 steps"),
        ("lts 2025.09 1.33", {"to_kubernetes": "1.35"}, "First annotate the SASDeployment"),
        ("lts 2025.09 1.33", {"to": "lts 2025.03"}, "Viya cannot be downgraded"),
        ("lts 2022.09 1.25", {"to": "lts 2023.03"}, "the installed pair is not supported"),
        ("lts 2026.03 1.34", {"to": "lts 2026.09"}, "is not known"),
    ],
)
def test_plans_in_words(start, options, expected):
    release, _, minor = start.rpartition(" ")
    assert expected in queries.upgrade_path([release], {"kubernetes": minor, **options})[0]["message"]


def test_release_beyond_the_table_is_never_supported_but_may_be_ruled_out():
    table = Table()
    old, new = (compatibility.judge(table.find("lts 2030.09"), minor, table) for minor in (28, 36))
    assert (old.supported, old.is_too_old, new.supported, new.is_too_old) == (None, True, None, False)
    assert "no recent release supports a cluster this old" in old.message


def test_lowest_kubernetes_has_never_gone_down():
    """What is said of a release beyond the table rests on this."""
    for cadence in ("lts", "stable"):
        lowest = [release.minors[0] for release in Table().releases if release.minors and release.cadence == cadence]
        assert lowest == sorted(lowest)


@pytest.mark.parametrize(
    ("old", "new", "passed"),
    [
        ("stable 2025.11", "stable 2026.02", "2025.12 2026.01 2026.02"),
        ("stable 2026.03", "lts 2026.03", "2026.03"),
        ("stable 2026.12", "stable 2027.02", "2027.01 2027.02"),
    ],
)
def test_versions_passed(old, new, passed):
    table = Table()
    assert upgrades.versions_between(table.find(old), table.find(new), table) == passed.split()


def test_of_two_orders_the_one_without_an_opt_in_is_taken():
    [path] = queries.upgrade_path(
        ["lts 2026.03"], {"kubernetes": "1.34", "to": "stable 2026.07", "to_kubernetes": "1.35"}
    )
    assert ([step["action"] for step in path["steps"]], "annotate" in path["message"]) == (
        ["viya", "kubernetes"],
        False,
    )


def test_the_row_that_the_message_for_an_unknown_release_shows_can_be_given():
    message = ask("lts 2027.03", kubernetes="1.36")[0]["message"]
    variables = read_documents(message.partition("set the variable ")[2].replace("1.NN", "1.36"), "")[0].value
    assert ask("lts 2027.03", kubernetes="1.36", table=variables["viya_cadences"])[0]["supported"]
