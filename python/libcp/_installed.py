"""Tells the files of installed libraries from the program's own."""

import csv
import functools
import json
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@functools.cache
def _installed_in(folder: Path) -> frozenset[str]:
    """The files that installers have recorded in a folder, relative to it."""
    records = (one.read_text("RECORD") or "" for one in metadata.distributions(path=[str(folder)]))
    return frozenset(row[0] for record in records for row in csv.reader(record.splitlines()) if row)


@functools.cache
def is_installed(file: str) -> bool:
    """Whether the file is Python's, or an installer has put it there, as `pip install --target` does."""
    path = Path(file)
    if {"site-packages", "dist-packages"} & {*path.parts} or path.is_relative_to(_STANDARD_LIBRARY):
        return True
    return any(str(path.relative_to(folder)) in _installed_in(folder) for folder in path.parents)


@functools.cache
def _editable_projects(search_path: tuple[str, ...]) -> list[Path]:
    """The folders that were given to `pip install -e`."""
    texts = (one.read_text("direct_url.json") for one in metadata.distributions(path=list(search_path)))
    return [
        Path(unquote(urlsplit(origin["url"]).path)).resolve()
        for origin in map(json.loads, filter(None, texts))
        if origin.get("dir_info", {}).get("editable")
    ]


@functools.cache
def _projects_with(file: str, search_path: tuple[str, ...]) -> list[Path]:
    return [one for one in _editable_projects(search_path) if Path(file).resolve().is_relative_to(one)]


def is_editable_library(file: str) -> bool:
    """Whether the file is in an editable install that has neither the main script nor the working folder."""
    script = getattr(sys.modules["__main__"], "__file__", None) or "."
    return any(
        not Path(script).resolve().is_relative_to(project) and not Path.cwd().is_relative_to(project)
        for project in _projects_with(file, tuple(sys.path))
    )
