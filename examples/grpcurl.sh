#!/usr/bin/env bash
# Calls the gRPC API, which describes itself by reflection.
set -euo pipefail
addr=${WINNOW_ADDR:-127.0.0.1:7700}

call() { grpcurl -plaintext -d "$2" "$addr" "winnow.v1.$1"; }

grpcurl -plaintext "$addr" list
call MemoryService/Remember '{"user": "diner", "key": "diet", "text": "Eats no shellfish."}'
call MemoryService/Recall '{"user": "diner", "query": "shellfish"}'

# Over gRPC a message is its JSON, as text.
call PromptService/Assemble '{
	"model": "gpt-4o", "budget": 500, "user": "diner",
	"messages": ["{\"role\": \"user\", \"content\": \"Can I eat shellfish?\"}"]
}'
