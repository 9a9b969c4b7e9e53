"""The exceptions. Each carries the C API's message, or one like it where Python itself refuses."""


class Error(Exception):
    """`result` is the cp_result_t by name. A failed build also has its policy `report`."""

    result = "CP_RESULT_ERROR_INTERNAL"
    report = ""


class Unsupported(Error):
    result = "CP_RESULT_ERROR_UNSUPPORTED"


class InvalidArgument(Error, ValueError):
    result = "CP_RESULT_ERROR_INVALID_ARGUMENT"


class NotFound(Error, LookupError):
    result = "CP_RESULT_ERROR_NOT_FOUND"


class BuildFailed(Error):
    result = "CP_RESULT_ERROR_BUILD_FAILED"


class InvalidPolicy(Error, ValueError):
    result = "CP_RESULT_ERROR_INVALID_POLICY"


class PolicyRefused(Error):
    result = "CP_RESULT_ERROR_POLICY_REFUSED"


class InvalidLaunch(Error, ValueError):
    result = "CP_RESULT_ERROR_INVALID_LAUNCH"


_BY_RESULT = {kind.result: kind for kind in Error.__subclasses__()}


def from_result(result: str, message: str) -> Error:
    error = _BY_RESULT.get(result, Error)(message)
    error.result = result
    return error
