"""The examples in the README and in docs/."""

import re
import shlex
import textwrap

from .shared import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/reference/*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/").removesuffix(".md")


def text(name):
    return next(page for page in PAGES if name_of(page) == name).read_text()


def blocks(language, *names):
    """Of the named pages, or of all."""
    texts = map(text, names or list(map(name_of, PAGES)))
    return [block for page in texts for block in blocks_in(page, language)]


def blocks_in(page, language):
    return [textwrap.dedent(block) for block in re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page)]


def files(name):
    """The YAML blocks of a page that begin with their path as a comment."""
    return {block.split()[1]: block for block in blocks("yaml", name) if block.startswith("# ")}


def commands(start, *names):
    lines = (line for block in blocks("sh", *names) for line in block.splitlines() if line.startswith(start))
    return [shlex.split(line, comments=True) for line in dict.fromkeys(lines)]
