"""The manual's pages: their code blocks, links and anchors."""

import functools
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MARK = re.compile(r"<!--\s*(given|file|not run):\s*(\S.*?)\s*-->", re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    given: str = ""
    file: str = ""
    not_run: str = ""

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def kind(node: ElementTree.Element) -> str:
    return node.tag.partition("}")[2]


@functools.cache
def nodes(page: Path) -> list[ElementTree.Element]:
    done = subprocess.run(["cmark", "--to", "xml", "--sourcepos", page], capture_output=True, check=True)
    return list(ElementTree.fromstring(done.stdout).iter())


def blocks(page: Path) -> Iterator[Block]:
    lines = page.read_text(encoding="utf-8").splitlines()
    marks: dict[str, str] = {}
    for node in nodes(page):
        if kind(node) == "html_block":
            marks |= {key.replace(" ", "_"): value for key, value in MARK.findall(node.text or "")}
            continue
        if kind(node) == "code_block":
            line = int(node.attrib["sourcepos"].partition(":")[0])
            fenced = lines[line - 1].lstrip().startswith(("```", "~~~"))
            language = node.get("info", "policy" if fenced else "sh")
            yield Block(page, line + fenced, language, node.text or "", **marks)
        marks = {}


def links(page: Path) -> list[str]:
    return [node.attrib["destination"] for node in nodes(page) if kind(node) in ("link", "image")]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = (node for node in nodes(page) if kind(node) == "heading")
    titles = ("".join(n.text or "" for n in h.iter() if kind(n) in ("text", "code")) for h in headings)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
