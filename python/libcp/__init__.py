"""Memory-access policies for unmodified kernels. See also libcp.triton and libcp.torch."""

from . import c
from ._pending import synchronize
from .arrays import Buffer
from .device import Device, devices, offline_device
from .errors import (
    BuildFailed,
    Error,
    InvalidArgument,
    InvalidLaunch,
    InvalidPolicy,
    NotFound,
    PolicyRefused,
    Unsupported,
)
from .kernel import Kernel
from .policy_file import PolicyFile
from .program import Program
from .report import Access, Operand, Report
from .tuning import Candidate, Ratio, Search, Tuning, Verdict
from .variable import Variable

build = Program
__version__ = c.cpGetVersion()
__all__ = [
    "Access", "Buffer", "BuildFailed", "Candidate", "Device", "Error", "InvalidArgument", "InvalidLaunch",
    "InvalidPolicy", "Kernel", "NotFound", "Operand", "PolicyFile", "PolicyRefused", "Program", "Ratio",
    "Report", "Search", "Tuning", "Unsupported", "Variable", "Verdict", "build", "c", "devices",
    "offline_device", "synchronize",
]  # fmt: skip
