"""A LangChain agent that searches a collection, and whose every model call fits a budget."""

from langchain.agents import create_agent
from langchain_core.tools import create_retriever_tool

import winnow
from winnow.langchain import WinnowMiddleware, WinnowRetriever

with winnow.Client() as w:
    w.ingest(collection="handbook", documents=[{"id": "leave.md", "text": "Parental leave lasts twenty weeks."}])
    handbook = WinnowRetriever(client=w, collections=["handbook"])
    agent = create_agent(
        "openai:gpt-4o",
        tools=[create_retriever_tool(handbook, "handbook", "Search the staff handbook.")],
        middleware=[WinnowMiddleware(w, budget=8000)],
    )
    result = agent.invoke({"messages": [{"role": "user", "content": "How long is parental leave?"}]})
    print(result["messages"][-1].text)
