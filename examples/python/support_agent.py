"""A support agent with many users, and a help centre in several languages.

Each user's sessions and facts are theirs alone, and each sees only the articles in their language.
"""

import uuid

from openai import OpenAI

import winnow

MODEL = "gpt-4o"
INSTRUCTIONS = {"role": "system", "content": "You are a support agent. Answer from the help centre, and cite it."}
ARTICLES = [
    ("en/router", "en", "To reset the router, hold its red button for ten seconds."),
    ("de/router", "de", "Für einen Reset am Router halten Sie den roten Knopf zehn Sekunden gedrückt."),
    ("en/refunds", "en", "A refund reaches your card within five working days."),
]


def answer(w: winnow.Client, provider: OpenAI, user: str, language: str, session: str, text: str) -> str:
    question = {"role": "user", "content": text}
    prompt = w.assemble(
        model=MODEL,
        budget=4000,
        user=user,
        session=session,  # its turns go between these two messages
        messages=[INSTRUCTIONS, question],
        collections=["help-centre"],
        filter={"language": language},
    )
    reply = provider.chat.completions.create(model=MODEL, messages=prompt["messages"])
    message = reply.choices[0].message
    w.append(user=user, session=session, messages=[question, message], request_id=reply.id)
    return f"{message.content} (given: {', '.join(c['document_id'] for c in prompt['citations']) or 'no article'})"


def main() -> None:
    with winnow.Client() as w, OpenAI() as provider:
        w.ingest(
            collection="help-centre",
            documents=[{"id": name, "text": text, "metadata": {"language": lang}} for name, lang, text in ARTICLES],
        )
        w.remember(user="customer-1", key="router", text="Their router is an X200, last reset in May.")

        session = str(uuid.uuid4())
        for user, language, text in [
            ("customer-1", "en", "How do I reset my router?"),
            ("customer-2", "de", "Wie mache ich einen Reset am Router?"),
            ("customer-1", "en", "It is still dead. When would a refund reach my card?"),
        ]:
            print(f"{user}: {text}\nagent: {answer(w, provider, user, language, session, text)}\n")


if __name__ == "__main__":
    main()
