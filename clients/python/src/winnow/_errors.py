"""What a failed call raises."""

from typing import Any

from winnow import _wire


class WinnowError(Exception):
    """The server refused a call, or could not be reached."""

    code: str
    """The name of the gRPC status, such as "NOT_FOUND" or "UNAVAILABLE"."""


class OverBudgetError(WinnowError):
    """The parts of a prompt that may not be left out do not fit its budget."""

    budget: int
    required: int


def from_rpc(failure: Any, address: str) -> WinnowError:
    """Return the error that a failed call of grpc or grpc.aio stands for."""
    code, message = failure.code().name, failure.details()
    if code == "UNAVAILABLE" and "failed to connect" in message:
        message = f'cannot reach Winnow at {address}; "winnow serve --listen HOST:PORT" starts it ({message})'
    error = WinnowError(message)
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in _wire.parse("google.rpc.Status", value).details:
                if detail.type_url.endswith("/winnow.v1.OverBudget"):
                    over = _wire.parse("winnow.v1.OverBudget", detail.value)
                    error = OverBudgetError(message)
                    error.budget, error.required = over.budget, over.required
    error.code = code
    return error
