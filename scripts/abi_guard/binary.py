"""The libraries' exports and the types of their C headers, as libabigail sees them.

A release build has no debug information. So libabigail reads a probe: a C file with one variable for each
export, typedef and flag, whose type is that item's. It shows nothing of the C++ behind the headers, so it is
the same for every compiler and kind of build.
"""

import os
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .common import GROWING_STRUCTS, INTERFACE_VERSION, Changes, GuardError, Tree, run

# Each header, and a library that exports what it declares.
LIBRARIES = {"cp.h": "libcp_loader.so", "tune.h": "libcp_tune.so", "adapter.h": "libcp_adapter_host.so"}
# Bundles hold code that was compiled against heap_type.h.
HEADERS = (*LIBRARIES, "heap_type.h")
WITHOUT_MACHINE = ("--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-elf-needed",
                   "--no-show-locs", "--short-locs", "--type-id-style", "hash")  # fmt: skip
ABIDIFF_CHANGED = (4, 12)


def soname_and_exports(library: Path) -> tuple[str, set[str]]:
    listing = run("readelf", "--wide", "--dynamic", "--dyn-syms", library).stdout
    soname = re.search(r"\(SONAME\).*\[(.*)\]", listing)
    exports = re.findall(r" (?:GLOBAL|WEAK|UNIQUE) +\w+ +\d+ (\S+)", listing)
    return soname[1] if soname else "adapter", set(exports)


def declarations(header: Path) -> str:
    return re.sub(r"(?s)/\*.*?\*/", "", header.read_text(encoding="utf-8"))


def declared_functions(header: Path) -> set[str]:
    return set(re.findall(r"\bCP_API\b[^(;#]*?\b(cp[A-Z]\w*)\(", declarations(header)))


def probe(tree: Tree) -> str:
    lines = [f"#include <cp/{header}>" for header in HEADERS]
    for name, file in LIBRARIES.items():
        header, library = tree.source / "include/cp" / name, tree.build / "lib" / file
        functions = declared_functions(header)
        soname, exported = soname_and_exports(library)
        if functions != exported:
            names = ", ".join(sorted(functions ^ exported))
            raise GuardError(f"{library} and {name} disagree about {names}; is the build up to date?")
        prefix = re.sub(r"\W", "_", soname)
        lines += [f"__typeof__({function})* {prefix}__{function};" for function in sorted(functions)]
    text = "".join(declarations(tree.source / "include/cp" / name) for name in HEADERS)
    lines += [f"{kind}* type__{kind};" for kind in sorted(set(re.findall(r"\bcp_\w+_t\b", text)))]
    # Flags are in enums with no name, which nothing else would reach.
    for flag in re.findall(r"(\w+) =", "".join(re.findall(r"\benum \{[^}]*", text))):
        lines.append(f"enum of_{flag} {{ value_of_{flag} = {flag} }} flag__{flag};")
    return "\n".join(lines) + "\n"


def describe(tree: Tree) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "probe.c"), Path(folder, "probe.so")
        source.write_text(probe(tree), encoding="utf-8")
        flags = ("-std=c99", "-gdwarf-4", "-fPIC", "-shared", "-nostdlib", f"-I{tree.source}/include")
        run(os.environ.get("CC", "cc"), *flags, source, "-o", library)
        return run("abidw", *WITHOUT_MACHINE, library).stdout


def by_name(corpus: Element, tag: str) -> dict[str, Element]:
    return {node.attrib["name"]: node for node in corpus.iter(tag)}


def take_back_additions(old: Element, new: Element) -> list[str]:
    """Undoes in `new` each way that a type may grow, so that any difference that remains is a break.

    abidiff's own suppressions would hide every change of a struct that also gained a field at its end.
    """
    additions = []
    known = by_name(old, "enumerator")
    for name in by_name(old, "enum-decl").keys() & (enums := by_name(new, "enum-decl")).keys():
        for value in enums[name].findall("enumerator"):
            before = known.get(value.attrib["name"])
            if before is None:
                additions.append(value.attrib["name"])
                enums[name].remove(value)
            elif before.get("name") == INTERFACE_VERSION and (
                int(value.attrib["value"]) > int(before.attrib["value"])
            ):
                additions.append(f"version {value.get('value')} of the adapter interface")
                value.set("value", before.attrib["value"])
    old_structs, new_structs = by_name(old, "class-decl"), by_name(new, "class-decl")
    for name in old_structs.keys() & new_structs.keys() & set(GROWING_STRUCTS):
        for member in new_structs[name].findall("data-member")[len(old_structs[name]) :]:
            additions.append(f"{name}.{member[0].get('name')}")
            new_structs[name].remove(member)
            new_structs[name].set("size-in-bits", old_structs[name].attrib["size-in-bits"])
    symbols = by_name(new, "elf-symbol").keys() - by_name(old, "elf-symbol").keys()
    return sorted(additions + [symbol.partition("__")[2] for symbol in symbols])


def compare(baseline: str, current: str) -> Changes:
    try:
        old, new = ElementTree.fromstring(baseline), ElementTree.fromstring(current)
    except ElementTree.ParseError as error:
        raise GuardError(f"the baseline is not XML: {error}") from None
    changes = Changes(additions=take_back_additions(old, new))
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "old.abi"), Path(folder, "new.abi")
        for path, corpus in zip(paths, (old, new), strict=True):
            path.write_text(ElementTree.tostring(corpus, "unicode"), encoding="utf-8")
        options = "--no-default-suppression", "--no-added-syms", "--harmless"
        done = run("abidiff", *options, *paths, allowed=(0, *ABIDIFF_CHANGED))
    if done.returncode:
        changes.breaks.append(done.stdout.strip())
    return changes
