"""Reads spec files into the model, keeping the line of everything."""

import re
from pathlib import Path

import yaml

from .model import Api, Callback, Enum, Format, Function, Handle, Member, Section, SpecError, Struct, Value

ATTRIBUTES = {"out", "optional", "sparse", "retains", "releases", "allocates", "frees", "count=", "feature="}
MEMBER = re.compile(r"(?P<type>[\w\s*]*[\s*])(?P<name>[a-z_][a-z0-9_]*)(?: \[(?P<attributes>.*)\])?")
VALUE = re.compile(r"(?P<name>[A-Z][A-Z0-9_]*) = (?P<number>\d+)(?: \[feature=(?P<feature>\w+)\])?")


def where(node: yaml.Node) -> str:
    return f"{node.start_mark.name}:{node.start_mark.line + 1}"


def text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise SpecError(where(node), "expected text")
    return str(node.value).strip()


class Mapping:
    """A YAML mapping that may have only the given keys."""

    def __init__(self, node: yaml.Node, keys: str) -> None:
        self.where = where(node)
        if not isinstance(node, yaml.MappingNode):
            raise SpecError(self.where, f"expected a mapping with the keys {keys}")
        self.nodes: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = text_of(key)
            if name not in keys.split():
                raise SpecError(where(key), f"unknown key '{name}'; the keys here are {keys}")
            if name in self.nodes:
                raise SpecError(where(key), f"'{name}' is given twice")
            self.nodes[name] = value

    def optional(self, key: str) -> str | None:
        return text_of(self.nodes[key]) if key in self.nodes else None

    def text(self, key: str, pattern: str = r"(?s).+", default: str | None = None) -> str:
        value = self.optional(key) or default
        if value is None:
            raise SpecError(self.where, f"'{key}' is missing")
        if not re.fullmatch(pattern, value):
            raise SpecError(where(self.nodes[key]), f"{key} '{value}' does not match {pattern}")
        return value

    def items(self, key: str) -> list[yaml.Node]:
        node = self.nodes.get(key)
        if node is None:
            return []
        if not isinstance(node, yaml.SequenceNode):
            raise SpecError(where(node), f"'{key}' must be a list")
        return list(node.value)


def declaration(node: yaml.Node, pattern: re.Pattern[str], form: str) -> tuple[re.Match[str], str]:
    """Splits `declaration: doc`, whose doc is optional."""
    doc = ""
    if isinstance(node, yaml.MappingNode) and len(node.value) == 1:
        node, doc = node.value[0][0], text_of(node.value[0][1])
    match = pattern.fullmatch(text_of(node))
    if not match:
        raise SpecError(where(node), f"expected '{form}', not '{text_of(node)}'")
    return match, doc


def member(node: yaml.Node) -> Member:
    match, doc = declaration(node, MEMBER, "TYPE name [attributes]")
    attributes = {}
    for word in filter(None, (match["attributes"] or "").replace(" ", "").split(",")):
        name, equals, value = word.partition("=")
        if name + equals not in ATTRIBUTES:
            raise SpecError(where(node), f"unknown attribute '{word}'; known: {' '.join(sorted(ATTRIBUTES))}")
        attributes[name] = value
    return Member(match["name"], doc, where(node), match["type"].strip(), attributes)


def handle(node: yaml.Node) -> Handle:
    m = Mapping(node, "name doc counted owner")
    noun = m.text("name", "[a-z]+")
    counted = m.text("counted", "true|false", "false") == "true"
    in_loader = m.text("owner", "adapter|loader", "adapter") == "loader"
    return Handle(f"cp_{noun}_handle_t", m.text("doc"), m.where, noun, counted, in_loader)


def enum(node: yaml.Node, is_flags: bool) -> Enum:
    m = Mapping(node, "name prefix doc values")
    prefix = m.text("prefix", "CP_[A-Z0-9_]+")
    values = []
    for item in m.items("values"):
        match, doc = declaration(item, VALUE, "NAME = number")
        number = int(match["number"])
        if is_flags and number > 30:
            raise SpecError(where(item), "a flag's number is its bit, 0 to 30")
        name = f"{prefix}_{match['name']}"
        values.append(Value(name, doc, where(item), 1 << number if is_flags else number, match["feature"]))
    if not values:
        raise SpecError(m.where, "'values' is missing")
    return Enum(m.text("name", r"cp_\w+_t"), m.text("doc"), m.where, is_flags, values)


def callback(node: yaml.Node) -> Callback:
    m = Mapping(node, "name doc returns params")
    params = [member(p) for p in m.items("params")]
    returns = m.text("returns", r"void|cp_result_t|const char\*", "void")
    return Callback(m.text("name", r"cp_\w+_t"), m.text("doc"), m.where, returns, params)


def struct(node: yaml.Node) -> Struct:
    m = Mapping(node, "name doc kind fields extends feature")
    kind = m.text("kind", "descriptor|extension|input|record")
    result = Struct(m.text("name", r"cp_\w+_t"), m.text("doc"), m.where, kind, [], None, None)
    if kind in ("descriptor", "extension"):
        result.fields.append(
            Member("next", "An extension, or NULL.", m.where, "const void*", {"optional": ""})
        )
    if kind == "extension":
        result.extends, result.feature = m.text("extends"), m.text("feature")
        result.fields.append(Member("type", f"{result.tag}.", m.where, "cp_extension_type_t"))
    result.fields += [member(f) for f in m.items("fields")]
    return result


def function(node: yaml.Node) -> Function:
    m = Mapping(node, "name id doc params feature by")
    return Function(
        name=m.text("name", "cp[A-Z][A-Za-z0-9]+"),
        doc=m.text("doc"),
        where=m.where,
        returns="cp_result_t",
        params=[member(p) for p in m.items("params")],
        id=int(m.text("id", r"\d+")),
        by=m.text("by", "adapter|loader|both", "adapter"),
        feature=m.optional("feature"),
    )


def image_format(node: yaml.Node) -> Format:
    m = Mapping(node, "name magic starts suffix")
    magic, starts = (
        [str(item.value).encode("latin-1") for item in m.items(key)] for key in ("magic", "starts")
    )
    return Format("CP_FORMAT_" + m.text("name", "[A-Z0-9_]+"), magic, starts, m.optional("suffix") or "")


def section(path: Path) -> Section:
    try:
        with path.open(encoding="utf-8") as file:
            root = yaml.compose(file, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SpecError(f"{path}:{line}", f"not YAML: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise SpecError(f"{path}:1", f"not YAML: {error}") from None
    if root is None:
        raise SpecError(f"{path}:1", "the file is empty")
    m = Mapping(root, "title order doc header handles enums flags callbacks structs functions formats")
    return Section(
        title=m.text("title"),
        order=int(m.text("order", r"\d+")),
        doc=m.text("doc"),
        header=m.text("header", "cp|adapter", "cp"),
        handles=[handle(n) for n in m.items("handles")],
        enums=[enum(n, False) for n in m.items("enums")] + [enum(n, True) for n in m.items("flags")],
        callbacks=[callback(n) for n in m.items("callbacks")],
        structs=[struct(n) for n in m.items("structs")],
        functions=[function(n) for n in m.items("functions")],
        formats=[image_format(n) for n in m.items("formats")],
    )


def load(folder: Path) -> Api:
    paths = sorted(folder.glob("*.yml"))
    if not paths:
        raise SpecError(str(folder), "no .yml files here")
    return Api([section(path) for path in paths])
