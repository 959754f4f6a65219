"""Conversations for the tests to shorten."""

from typing import Any

TASK = "Find out why the nightly build fails."


def build_log(step: int) -> str:
    return "\n".join(f"compiled unit {line} of batch {step} without trouble" for line in range(40))


def openai_run(steps: int = 20) -> list[Any]:
    """About 400 tokens a step."""
    messages: list[Any] = [{"role": "user", "content": TASK}]
    for step in range(steps):
        call = {
            "id": f"c{step}",
            "type": "function",
            "function": {"name": "build", "arguments": f'{{"batch": {step}}}'},
        }
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{step}", "content": build_log(step)})
    return messages


def anthropic_run(steps: int = 20) -> list[Any]:
    messages: list[Any] = [{"role": "user", "content": TASK}]
    for step in range(steps):
        call = {"type": "tool_use", "id": f"c{step}", "name": "build", "input": {"batch": step}}
        result = {"type": "tool_result", "tool_use_id": f"c{step}", "content": build_log(step)}
        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return messages
