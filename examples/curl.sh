#!/usr/bin/env bash
# Stores a document, searches it and builds a prompt over the JSON routes, then
# asks a model through the proxy.
set -euo pipefail

post() { curl --silent --show-error --fail-with-body "http://${WINNOW_ADDR:-127.0.0.1:7700}$1" "${@:2}" && echo; }

post /v1/ingest -d '{"collection": "shop", "documents": [{"id": "hours", "text": "The shop opens at nine on Saturdays."}]}'
post /v1/search -d '{"collections": ["shop"], "query": "When does the shop open?"}'
post /v1/assemble -d '{"model": "gpt-4o", "budget": 500, "collections": ["shop"], "query": "When does the shop open?"}'

post /v1/chat/completions -H "Authorization: Bearer $OPENAI_API_KEY" -H 'Winnow-Budget: 500' -H 'Winnow-Collections: shop' \
	-d '{"model": "gpt-4o", "messages": [{"role": "user", "content": "When does the shop open?"}]}'
