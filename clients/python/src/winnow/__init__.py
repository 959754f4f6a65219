"""The Python client of Winnow, which decides what a language model gets to see.

Calls take and return the plain dictionaries of the JSON routes, over gRPC:

    with winnow.Client("127.0.0.1:7700") as w:
        prompt = w.assemble(model="gpt-4o", budget=8000, messages=history)
    openai.chat.completions.create(model="gpt-4o", messages=prompt["messages"])
"""

from winnow import types
from winnow._client import AsyncClient, Client
from winnow._errors import OverBudgetError, WinnowError

__all__ = ["AsyncClient", "Client", "OverBudgetError", "WinnowError", "types"]
