"""Renders the templates, and writes or checks the results."""

import argparse
import sys
import textwrap
from pathlib import Path

import jinja2

from . import cpp, fortran, python
from .load import load
from .model import Api, SpecError
from .verify import verify

ROOT = Path(__file__).resolve().parents[2]
TEMPLATES = Path(__file__).resolve().parent / "templates"
COMMITTED = {
    "cp.h": "include/cp/cp.h",
    "adapter.h": "include/cp/adapter.h",
    "reference.md": "docs/reference.md",
}
WIDTH = 110


def comment(text: str) -> str:
    """A C comment. Blank lines part paragraphs."""
    lines: list[str] = []
    for paragraph in text.replace("*/", "* /").split("\n\n"):
        lines += [*textwrap.wrap(paragraph, WIDTH - 6, break_on_hyphens=False), ""]
    return "/* " + "\n".join(f" * {line}".rstrip() for line in lines[:-1])[3:] + " */"


def declaration(text: str) -> str:
    return "\n".join(
        textwrap.wrap(text.replace(" ", "\0").replace(",\0", ", "), WIDTH, subsequent_indent="    ")
    ).replace("\0", " ")


def render(api: Api, name: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=comment, declaration=declaration)
    environment.globals.update(api=api, cpp=cpp, fortran=fortran, python=python)
    return environment.get_template(f"{name}.j2").render()


def main() -> int:
    parser = argparse.ArgumentParser(description="Generate code and docs from the spec.")
    parser.add_argument("--spec", type=Path, default=ROOT / "spec", help="the spec's folder")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="fail if a committed file is stale")
    mode.add_argument("--build-dir", type=Path, help="write the files that are not committed here")
    options = parser.parse_args()
    try:
        api = load(options.spec)
        verify(api)
    except SpecError as error:
        print(error, file=sys.stderr)
        return 1

    outputs = {name: ROOT / path for name, path in COMMITTED.items()}
    if options.build_dir:
        names = {path.stem for path in TEMPLATES.glob("[!_]*.j2")} - set(COMMITTED)
        outputs = {name: options.build_dir / name for name in sorted(names)}
    stale = False
    for name, path in outputs.items():
        text = render(api, name)
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if options.check:
            print(f"{path} is stale: run scripts/generate", file=sys.stderr)
            stale = True
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    return int(stale)
