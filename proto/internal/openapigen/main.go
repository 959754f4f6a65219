// Command openapigen writes the OpenAPI document of the JSON routes to a file, from the
// descriptor set that protoimage writes on its standard input.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/winnow/winnow/internal/apijson/contract"
)

type object = map[string]any

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: openapigen FILE <IMAGE")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(file string) error {
	api, err := contract.Read(os.Stdin)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document(api)); err != nil {
		return err
	}
	return os.WriteFile(file, out.Bytes(), 0o666)
}

func document(api *contract.API) object {
	paths := object{}
	for _, call := range api.Calls {
		if method, path := call.Route(); path != "" {
			paths[path] = object{strings.ToLower(method): operation(call, method)}
		}
	}
	schemas := object{"Error": errorSchema}
	for _, shape := range api.Shapes {
		schemas[shape.Name()] = shapeSchema(shape)
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title": "Winnow", "version": "v1", "license": object{"name": "Apache-2.0", "identifier": "Apache-2.0"},
			"description": "Decides what a language model gets to see. The proxy's routes are the providers' own, and are not described here.",
		},
		"servers":  []object{{"url": "/"}},
		"security": []object{{"key": []string{}}, {}}, // a server may have no keys
		"paths":    paths,
		"components": object{
			"schemas":         schemas,
			"responses":       object{"Error": object{"description": "The call was refused, or failed.", "content": content("Error")}},
			"securitySchemes": object{"key": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func operation(call contract.Call, method string) object {
	op := object{
		"operationId": call.Name(),
		"tags":        []string{string(call.Parent().Name())},
		"description": call.Comment(),
		"responses": object{
			"200":     object{"description": call.Reply().Comment(), "content": content(call.Reply().Name())},
			"default": object{"$ref": "#/components/responses/Error"},
		},
	}
	if method != http.MethodGet {
		op["requestBody"] = object{"required": true, "content": content(call.Request().Name())}
		return op
	}
	parameters := []object{}
	for _, f := range call.Request().Fields() {
		parameters = append(parameters, object{"name": f.Name(), "in": "query", "required": !f.Optional(), "schema": fieldSchema(f)})
	}
	op["parameters"] = parameters
	return op
}

func content(name string) object { return object{"application/json": object{"schema": ref(name)}} }

func ref(name string) object { return object{"$ref": "#/components/schemas/" + name} }

var errorSchema = object{
	"type":     "object",
	"required": []string{"code", "message", "details"},
	"properties": object{
		"code":    object{"type": "integer", "description": "The gRPC status, such as 3 for INVALID_ARGUMENT."},
		"message": object{"type": "string", "description": "It names the field or file at fault."},
		"details": object{
			"type": "array", "items": object{"type": "object"},
			"description": "Each has an `@type`. That of `winnow.v1.OverBudget` has `budget` and `required`.",
		},
	},
}
