package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf returns the schema of a tool's arguments, with one type for each: given
// a choice such as ["null", "array"], clients tend to send a string.
func schemaOf[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // In is one of this package's own types
	}
	schema.AdditionalProperties = nil
	for _, p := range schema.Properties {
		if len(p.Types) > 0 {
			p.Type, p.Types = p.Types[len(p.Types)-1], nil
		}
		p.Minimum, p.Maximum = nil, nil // those of a Go type tell a model nothing
	}
	return schema
}

// decode reads a call's arguments. It takes any that can mean only one thing, since
// clients send numbers, booleans and lists as strings, and null for what is left out.
func decode[In any](schema *jsonschema.Schema, data json.RawMessage) (in In, err error) {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted)
	}
	var given map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if len(data) > 0 && decoder.Decode(&given) != nil {
		return in, errors.New("the arguments must be a JSON object")
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		p, value := schema.Properties[key], given[key]
		switch {
		case p == nil:
			return in, fmt.Errorf("there is no argument %.40q, only %q", key, slices.Sorted(maps.Keys(schema.Properties)))
		case value == nil || p.Type != "string" && (value == "" || value == "null"):
			delete(given, key)
		default:
			if given[key], err = convert(value, p); err != nil {
				return in, fmt.Errorf("%s must be %w, not %.40q", key, err, fmt.Sprint(value))
			}
		}
	}
	for _, key := range schema.Required {
		if given[key] == nil {
			return in, fmt.Errorf("%s is required", key)
		}
	}
	if data, err = json.Marshal(given); err != nil {
		return in, err
	}
	return in, json.Unmarshal(data, &in)
}

// convert returns a value as the schema's type. Its error says what that is.
func convert(value any, to *jsonschema.Schema) (any, error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	switch to.Type {
	case "integer":
		n, err := strconv.ParseFloat(strings.TrimPrefix(text, "#"), 64) // a summary writes a turn as #12
		if err != nil || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
			return nil, errors.New("a whole number")
		}
		return int(n), nil
	case "boolean":
		b, err := strconv.ParseBool(text)
		if err != nil {
			return nil, errors.New("true or false")
		}
		return b, nil
	case "array":
		list := asList(value)
		for i := range list {
			var err error
			if list[i], err = convert(list[i], to.Items); err != nil {
				return nil, fmt.Errorf("a list, each item %w", err)
			}
		}
		return list, nil
	}
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value), nil
	}
	return nil, errors.New("a string")
}

// asList reads a list that is written in a string, as JSON or as Python prints it.
// Anything else, such as the glob "[ab]*.go", is a list of one.
func asList(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case string:
		for _, text := range []string{value, strings.ReplaceAll(value, "'", `"`)} {
			var list []any
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			if json.Valid([]byte(text)) && decoder.Decode(&list) == nil {
				return list
			}
		}
	}
	return []any{value}
}
