"""What copying and pickling do to objects that hold a handle of the C API or device memory."""

from typing import Any, NoReturn


class ProcessLocal:
    """Refuses to be copied or pickled, unless a subclass says how.

    Python would copy the handle as a number: the copy would outlive its owner's release, and in another
    process the number means nothing.
    """

    def __reduce_ex__(self, _protocol: Any) -> NoReturn:
        raise TypeError(
            f"cannot pickle or copy this {type(self).__module__}.{type(self).__name__}: its handle belongs "
            "to one object in one process. Share the object, or make another from its source or values"
        )
