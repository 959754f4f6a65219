// Package winnowv1 is the contract of Winnow's API.
package winnowv1

import "embed"

// Sources holds the contract's .proto files, and openapi.json, which is generated from them.
//
//go:embed *.proto openapi.json
var Sources embed.FS
