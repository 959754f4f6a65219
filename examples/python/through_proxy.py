"""An OpenAI program that gets compaction and memory from a base URL and three headers."""

import os

from openai import OpenAI

provider = OpenAI(
    base_url=f"http://{os.environ.get('WINNOW_ADDR', '127.0.0.1:7700')}/v1",
    default_headers={"Winnow-Budget": "8000", "Winnow-User": "traveller"},
)

# Two conversations that share nothing but their user.
for session, text in [("monday", "My flight to Lisbon leaves at 9:40."), ("friday", "When does my flight leave?")]:
    stream = provider.chat.completions.create(
        model="gpt-4o",
        messages=[{"role": "user", "content": text}],
        stream=True,
        extra_headers={"Winnow-Session": session},
    )
    for chunk in stream:
        print(chunk.choices[0].delta.content or "" if chunk.choices else "", end="", flush=True)
    print(f"\n(receipt {stream.response.headers['Winnow-Receipt']})")
