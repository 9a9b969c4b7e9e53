"""The CP_ variables that the libraries read."""

import re
from collections.abc import Iterator

from .common import Tree
from .lock import Promise

READ = re.compile(r'\b(?:environment|search_path|secure_getenv)\(\s*"(CP_\w+)"')


def promises(tree: Tree) -> Iterator[Promise]:
    paths = [path for folder in ("source", "adapters") for path in (tree.source / folder).rglob("*.[ch]pp")]
    names = {name for path in paths for name in READ.findall(path.read_text(encoding="utf-8"))}
    return (Promise(name, "read") for name in sorted(names))
