#!/usr/bin/env bash
# Formats and lints the contract, and writes its Go, Python and TypeScript code and its
# OpenAPI document. Needs buf.
set -euo pipefail
cd "$(dirname "$0")"

image=$(mktemp -d)/image.binpb
trap 'rm -r "$(dirname "$image")"' EXIT

buf format --write
go run ./internal/protoimage winnow/v1/*.proto >"$image"
buf lint "$image" --path winnow
buf generate "$image" --path winnow
go run ./internal/openapigen winnow/v1/openapi.json <"$image"
go run ../clients/python/internal/pygen ../clients/python/src/winnow <"$image"
go run ../clients/typescript/internal/tsgen ../clients/typescript/src/generated <"$image"
