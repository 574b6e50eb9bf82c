import codecs
import json
import random
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._base import files
from ansible_collections.convoy.k8s.plugins.module_utils._base.errors import ConvoyError
from ansible_collections.convoy.k8s.plugins.module_utils._base.objects import same
from ansible_collections.convoy.k8s.plugins.module_utils._base.yaml_reader import read_documents


def read(text):
    return [document.value for document in read_documents(text, "f.yaml")]


SCALARS = {
    "=": "=", "<<": "<<", "2024-01-02": "2024-01-02", "22:22": "22:22", "1:30.5": "1:30.5", "123e4567": "123e4567",
    "0644": 420, "0o644": 420, "0888": 888, "0x1F": 31, "0b11": 3, "1_000": 1000, "1e3": 1000, "1.0": 1, "1.10": 1.1,
    "y": True, "N": False, "on": True, "oN": "oN", "~": None, "'no'": "no", "!!str 1": "1", "\t1\t": 1,
}  # fmt: skip


@pytest.mark.parametrize("text", SCALARS)
def test_scalars(text):
    assert same(read(f"a: {text}"), [{"a": SCALARS[text]}])


def random_scalar(rng):
    if rng.random() < 0.25:
        return rng.choice(
            [*SCALARS, "Yes", "OFF", "null", "Null", "nULL", "-0", "+.5", "1e+21", str(2**63), str(2**64)]
        ).strip()
    text = "".join(rng.choices("0011789_.eExXoObB+-:af", k=rng.randint(1, 7)))
    return text if text != "-" and not text.endswith(":") else "0"


@pytest.mark.parametrize("seed", range(3))
def test_random_documents_are_read_as_kubectl_reads_them(seed, programs):
    rng = random.Random(seed)
    scalars = [random_scalar(rng) for _ in range(5000)]
    keys = [key for key in scalars[:1500] if key.lower() not in ("~", "null", "<<") and len(key) < 15]
    text = "\n".join(
        [
            "apiVersion: example.com/v1\nkind: X\nmetadata: {name: x}",
            "base: &base {a: 1, b: 2}\nother: &other {a: 3, c: 4}",
            "merged: [{b: 0, <<: *base}, {<<: *base, b: 0}, {<<: [*base, *other]}, {a: 1, a: 2}]",
            "blocks:\n- |-\n  1\n- >\n  a\n  b\n- !!binary aGk=\n- !custom 5",
            "values:",
            *(f"- {scalar}" for scalar in scalars),
            "keys:",
            *(f"- {key}: 1" for key in keys),
        ]
    )
    command = ["kubectl", "patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o", "json"]
    done = subprocess.run(
        command, input=text, env={**programs, "KUBECONFIG": "/dev/null"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    theirs, [ours] = json.loads(done.stdout), read(text)
    for section, inputs in (("values", scalars), ("keys", keys)):
        rows = zip(inputs, ours.pop(section), theirs.pop(section), strict=True)
        big = (row for row in rows if not same(*row[1:]))
        assert [row for row in big if isinstance(row[1], (str, dict)) or float(row[1]) != float(row[2])] == []
    assert same(ours, theirs)


values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=15,
)


@given(st.dictionaries(st.text(), values))
def test_json_and_quoted_yaml_come_back_whole(document):
    assert same(read(json.dumps(document, indent="\t")), [document])
    assert same(read(yaml.safe_dump(document, default_style='"')), [document])


@given(st.text("ab:-[]{}&*!|>'\"#%@,?\n \t01\x00\ufeff"))
def test_any_text_is_read_or_refused_with_a_line(text):
    try:
        json.dumps(read(text), allow_nan=False)
    except ConvoyError as error:
        message = str(error)
    else:
        return
    assert message.startswith("f.yaml, line ")


CLEAN = "# café\n---\na: |\n  one\n  two\n---\n# only a comment\n---\nb: 1\n---\n"


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("b: 1", "\ufeffb: 1").encode(),
        CLEAN.encode() + b"\x1a",
    ],
    ids=["mark", "PowerShell", "big-endian", "no mark", "UTF-32", "CR", "joined files", "DOS end"],
)
def test_files_as_people_save_them(saved):
    assert read(files.decode(saved, "f.yaml")) == [{"a": "one\ntwo\n"}, {"b": 1}]


def test_other_encodings_are_refused_with_the_line():
    with pytest.raises(ConvoyError, match=r"f.yaml, line 2: this is not valid UTF-8"):
        files.decode("a: 1\nb: café".encode("cp1252"), "f.yaml")


def test_stream_of_json_objects():
    assert read_documents('{"a": 1.0}\n\n{"b": "\\ud83d\\udea2\\/"}', "f") == [({"a": 1}, 1), ({"b": "🚢/"}, 3)]


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a:\n\tb: hunter2", "line 2: .* Indent with spaces"),
        ("a: 1\nb: {{ hunter2 }}", "line 2: .* give the file as template"),
        ("a: 'hunter2\nb: 1\n", "that starts on line 1"),
        ("a: *hunter2", "line 1: the alias has no"),
        ("a: 1\nb: \x07hunter2", "line 2: .* control character"),
        ("```yaml\na: 1", "Markdown code fence"),
        ("a:\u00a0hunter2\nb: 1", "non-breaking space"),
        ("a: !hunter2", "is a tag"),
        ("kind: A\nmetadata: {}\nkind: B", "line 3: a second object"),
        ("a: .inf", "no infinity"),
        ("a: !vault |\n  hunter2", "sent encrypted"),
        ("$ANSIBLE_VAULT;1.1;AES256\n1234", "is vaulted"),
        ("a: &a [*a]", "no finished anchor"),
        ("[" * 100_000, "deeper than the limit of 200"),
        ("[" * 300 + "]" * 300, "deeper than the limit of 200"),
        (BOMB, "aliases expand beyond"),
        (f"a: &a {'x' * 1_000_000}\nb: [{'*a,' * 100}]", "aliases expand beyond"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_line_and_cause_and_quote_nothing(text, expected):
    with pytest.raises(ConvoyError, match=expected) as refusal:
        read(text)
    assert "hunter2" not in str(refusal.value)


def test_file_over_the_size_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(ConvoyError, match="larger than the limit of 128 MiB"):
        files.read_bytes(str(tmp_path / "huge"), "it")
