"""How long messages are shortened."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._base.words import clip


@given(st.lists(st.text("abc/-", min_size=1, max_size=20), min_size=1, max_size=60), st.integers(60, 420))
def test_a_sentence_is_cut_between_words_and_keeps_both_ends(words, most):
    short = clip(" ".join(words), most)
    kept = [word for word in short.split() if word != "..."]
    assert len(short) <= most
    assert (set(kept) <= set(words), kept[0], kept[-1]) == (True, words[0], words[-1])


def test_one_long_word_is_cut_in_its_middle():
    assert clip("a" * 50 + "z" * 50, 40) == f"{'a' * 20} ... {'z' * 15}"
