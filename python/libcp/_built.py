"""What kernels, variables and the tuner need of a Program, which itself imports them."""

from typing import Any, Protocol

from .device import Device
from .report import Operand


class Built(Protocol):
    handle: int
    context: int
    devices: tuple[Device, ...]
    images: list[int]
    settings: dict[str, Any]  # The fields of its cp_build_desc_t.
    host_variables: dict[str, Any]

    def operands(self, device: Device | None = None) -> list[Operand]: ...
