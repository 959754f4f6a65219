"""One conversation with tools, as each SDK's users would write it. Only the base URL and headers are set."""

import asyncio
import json
import subprocess
from dataclasses import asdict, dataclass
from typing import Any

import agents
import anthropic
import openai

from histories import TASK, build_log
from outside import node_project

INSTRUCTIONS = "Be brief."
QUESTIONS = [TASK, "Who must approve a release of the firmware?"]
STEPS = 8  # calls of the tool for each question; the Agents SDK stops at ten turns
CLAUDE: dict[str, Any] = {"model": "claude-opus-5-5", "max_tokens": 1000, "system": INSTRUCTIONS}
SCHEMA = {"type": "object", "properties": {"batch": {"type": "integer"}}, "required": ["batch"]}


@dataclass
class Route:
    url: str
    headers: dict[str, str]
    stream: bool


def build(batch: int) -> str:
    """Builds one batch."""
    return build_log(batch)


def openai_chat(route: Route) -> list[str]:
    api = openai.OpenAI(base_url=f"{route.url}/v1", default_headers=route.headers).chat.completions
    messages: list[Any] = [{"role": "system", "content": INSTRUCTIONS}]
    tools = [{"type": "function", "function": {"name": "build", "parameters": SCHEMA}}]
    # Without this effort, the model takes no tools in this form.
    request: dict[str, Any] = {"model": "gpt-5.6", "reasoning_effort": "none", "tools": tools, "messages": messages}

    def ask() -> Any:
        if not route.stream:
            return api.create(**request)
        with api.stream(**request) as stream:
            return stream.get_final_completion()

    answers = []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        while (reply := ask().choices[0].message).tool_calls:
            [call] = reply.tool_calls
            log = build(**json.loads(call.function.arguments))
            messages += [reply, {"role": "tool", "tool_call_id": call.id, "content": log}]
        messages.append(reply)
        answers.append(reply.content)
    return answers


def openai_responses(route: Route) -> list[str]:
    api = openai.OpenAI(base_url=f"{route.url}/v1", default_headers=route.headers).responses
    items: list[Any] = []
    tools = [{"type": "function", "name": "build", "parameters": SCHEMA}]
    request: dict[str, Any] = {"model": "gpt-5.6", "instructions": INSTRUCTIONS, "tools": tools, "input": items}

    def ask() -> Any:
        if not route.stream:
            return api.create(**request)
        with api.stream(**request) as stream:
            return stream.get_final_response()

    answers = []
    for question in QUESTIONS:
        items.append({"role": "user", "content": question})
        while (call := (reply := ask()).output[-1]).type == "function_call":
            log = build(**json.loads(call.arguments))
            items += [*reply.output, {"type": "function_call_output", "call_id": call.call_id, "output": log}]
        items += reply.output
        answers.append(reply.output_text)
    return answers


def anthropic_messages(route: Route) -> list[str]:
    api = anthropic.Anthropic(base_url=route.url, default_headers=route.headers).messages
    messages: list[Any] = []
    request: dict[str, Any] = CLAUDE | {"tools": [{"name": "build", "input_schema": SCHEMA}], "messages": messages}

    def ask() -> Any:
        if not route.stream:
            return api.create(**request)
        with api.stream(**request) as stream:
            return stream.get_final_message()

    answers = []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        while (call := (reply := ask()).content[-1]).type == "tool_use":
            result = {"type": "tool_result", "tool_use_id": call.id, "content": build(**call.input)}
            messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
        messages.append({"role": "assistant", "content": reply.content})
        answers.append(reply.content[-1].text)
    return answers


def anthropic_runner(route: Route) -> dict[str, list[str]]:
    """Returns the "answers", and for each call Winnow's "notes"."""
    notes: list[str] = []
    hooks = {"response": [lambda response: notes.append(response.headers.get("Winnow-Note", ""))]}
    http = anthropic.DefaultHttpxClient(event_hooks=hooks)
    api = anthropic.Anthropic(base_url=route.url, default_headers=route.headers, http_client=http).beta.messages
    messages: list[Any] = []
    answers = []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        runner = api.tool_runner(
            **CLAUDE, tools=[anthropic.beta_tool(build)], messages=messages[:], stream=route.stream
        )
        for step in runner:
            reply = step.get_final_message() if route.stream else step
            messages.append({"role": "assistant", "content": reply.content})
            if results := runner.generate_tool_call_response():
                messages.append(results)
        answers.append(reply.content[-1].text)
    return {"answers": answers, "notes": notes}


def openai_agents(route: Route) -> list[str]:
    async def converse() -> list[str]:
        agent = agents.Agent(name="builder", instructions=INSTRUCTIONS, tools=[agents.function_tool(build)])
        items: list[Any] = []
        answers = []
        async with openai.AsyncOpenAI(base_url=f"{route.url}/v1", default_headers=route.headers) as api:
            config = agents.RunConfig(model_provider=agents.OpenAIProvider(openai_client=api))
            for question in QUESTIONS:
                items.append({"role": "user", "content": question})
                if route.stream:
                    result = agents.Runner.run_streamed(agent, items, run_config=config)
                    async for _ in result.stream_events():
                        pass
                else:
                    result = await agents.Runner.run(agent, items, run_config=config)
                items = result.to_input_list()
                answers.append(result.final_output)
        return answers

    return asyncio.run(converse())


def vercel(route: Route, form: str, middleware: bool = False) -> dict[str, list[str]]:
    """Returns the "answers", and for each call Winnow's "notes" or, from the middleware, its receipt's id."""
    logs = [build(batch) for batch in range(STEPS * len(QUESTIONS))]
    job = asdict(route) | {"form": form, "instructions": INSTRUCTIONS, "questions": QUESTIONS, "logs": logs}
    job["middleware"] = middleware
    script = node_project() / "loop.ts"
    return json.loads(subprocess.check_output(["node", script], input=json.dumps(job), text=True, timeout=120))
