"""The API as the templates see it."""

import re
from dataclasses import dataclass, field


class SpecError(Exception):
    """A mistake in the spec; `where` is file:line."""

    def __init__(self, where: str, cause: str) -> None:
        super().__init__(f"{where}: {cause}")


@dataclass
class Item:
    name: str
    doc: str
    where: str


@dataclass
class Handle(Item):
    """`name` is the C type; `noun` is the spec's short name."""

    noun: str
    counted: bool
    in_loader: bool


@dataclass
class Value(Item):
    number: int
    feature: str | None


@dataclass
class Enum(Item):
    is_flags: bool
    values: list[Value]


@dataclass
class Member(Item):
    """A parameter or a field."""

    type: str
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def base(self) -> str:
        return re.sub(r"\bconst\b|[*\s]", "", self.type)

    @property
    def depth(self) -> int:
        return self.type.count("*")

    @property
    def count(self) -> str | None:
        return self.attributes.get("count")

    @property
    def feature(self) -> str | None:
        return self.attributes.get("feature")

    def has(self, attribute: str) -> bool:
        return attribute in self.attributes


@dataclass
class Struct(Item):
    kind: str
    fields: list[Member]
    extends: str | None
    feature: str | None

    @property
    def tag(self) -> str:
        """An extension's value of cp_extension_type_t."""
        return "CP_EXTENSION_" + self.name[len("cp_") : -len("_t")].upper()


@dataclass
class Callback(Item):
    returns: str
    params: list[Member]

    @property
    def signature(self) -> str:
        return ", ".join(f"{p.type} {p.name}" for p in self.params) or "void"

    @property
    def arguments(self) -> str:
        return ", ".join(p.name for p in self.params)


@dataclass
class Function(Callback):
    id: int
    by: str
    feature: str | None

    @property
    def slot(self) -> str:
        return self.name[len("cp") :]

    @property
    def snake(self) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z0-9])", "_", self.slot).lower()


@dataclass
class Format:
    """How an image shows that it has one value of cp_format_t."""

    name: str
    magic: list[bytes]  # A binary format begins with one of these.
    starts: list[bytes]  # Text begins with one of these, after any comments,
    suffix: str  # or its file's name ends in this.


@dataclass
class Section:
    """One file of the spec."""

    title: str
    order: int
    doc: str
    header: str
    handles: list[Handle]
    enums: list[Enum]
    callbacks: list[Callback]
    structs: list[Struct]
    functions: list[Function]
    formats: list[Format]


class Api:
    def __init__(self, sections: list[Section]) -> None:
        self.sections = sorted(sections, key=lambda s: s.order)
        self.handles = {h.name: h for s in self.sections for h in s.handles}
        self.enums = {e.name: e for s in self.sections for e in s.enums}
        self.callbacks = {c.name: c for s in self.sections for c in s.callbacks}
        self.structs = {t.name: t for s in self.sections for t in s.structs}
        self.formats = [f for s in self.sections for f in s.formats]
        self.functions = sorted((f for s in self.sections for f in s.functions), key=lambda f: f.id)

    def sections_of(self, header: str) -> list[Section]:
        return [s for s in self.sections if s.header == header]

    def extensions_of(self, struct: Struct) -> list[Struct]:
        return [s for s in self.structs.values() if s.extends == struct.name]
