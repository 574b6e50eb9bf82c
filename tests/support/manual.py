"""The examples in the README and in docs/."""

import re
import shlex

from .shared import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(name):
    return next(page for page in PAGES if page.stem == name).read_text()


def blocks(language, *names):
    """Of the named pages, or of all."""
    texts = map(text, names or [page.stem for page in PAGES])
    return [block for page in texts for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)]


def files(name):
    """The YAML blocks of a page that begin with their path as a comment."""
    return {block.split()[1]: block for block in blocks("yaml", name) if block.startswith("# ")}


def commands(start, *names):
    lines = (line for block in blocks("sh", *names) for line in block.splitlines() if line.startswith(start))
    return [shlex.split(line, comments=True) for line in dict.fromkeys(lines)]
