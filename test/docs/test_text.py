"""The manual's links lead somewhere, and the names that it mentions exist."""

import functools
import re
from urllib.parse import unquote, urlsplit

import pages
import pytest
from pages import ROOT

NAME = re.compile(r"\b(?:cp[A-Z_]|CP_)\w+")
CODE = ("include", "source", "adapters", "cmake", "python", "scripts", "conformance", "bench", "examples")


@functools.cache
def known_names():
    paths = [ROOT / "CMakeLists.txt", *ROOT.glob("test/*/CMakeLists.txt"), *ROOT.glob("test/*/*.[ch]pp")]
    paths += [path for folder in CODE for path in (ROOT / folder).rglob("*") if path.is_file()]
    return {name for path in paths for name in NAME.findall(path.read_text("utf-8", errors="replace"))}


def unknown_names(page):
    """A name that ends in _ or is followed by * stands for all that begin so."""
    text = page.read_text(encoding="utf-8")
    unknown = set(NAME.findall(text)) - known_names()
    prefixes = {name for name in unknown if name.endswith("_") or f"{name}*" in text}
    return unknown - {prefix for prefix in prefixes if any(n.startswith(prefix) for n in known_names())}


def relative_links(page):
    for link in pages.links(page):
        parts = urlsplit(link)
        if not parts.scheme:
            yield link, (page.parent / unquote(parts.path)).resolve() if parts.path else page, parts.fragment


def broken_links(page):
    return [
        link
        for link, target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in pages.anchors(target))
    ]


@pytest.mark.parametrize("page", pages.PATHS, ids=lambda page: page.name)
def test_page(page):
    assert broken_links(page) == []
    assert unknown_names(page) == set()


def test_every_page_is_linked_from_another():
    linked = {target for page in pages.PATHS for _, target, _ in relative_links(page) if target != page}
    assert set(pages.PATHS[1:]) - linked == set()


def test_mistakes_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `<cp/cp.h>` header\n[a](#the-cpcph-header) [b](#absent) [c](absent.md) [d](page.md)\n"
        "cpQueueWait, cpQueueFinish, cpEnqueue*, CP_FEATURE_, CP_ABSENT_"
    )
    assert broken_links(page) == ["#absent", "absent.md"]
    assert unknown_names(page) == {"cpQueueFinish", "CP_ABSENT_"}
