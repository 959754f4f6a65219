package main

import (
	"maps"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/winnow/winnow/internal/apijson/contract"
)

func shapeSchema(s contract.Shape) object {
	properties := object{}
	var required []protoreflect.Name
	for _, f := range s.Fields() {
		properties[string(f.Name())] = fieldSchema(f)
		if !f.Optional() {
			required = append(required, f.Name())
		}
	}
	schema := object{"type": "object", "description": s.Comment(), "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	if s.Param { // a reply may gain fields
		schema["additionalProperties"] = false
	}
	return schema
}

func fieldSchema(f contract.Field) object {
	schema := valueSchema(f)
	switch {
	case f.IsMap():
		schema = object{"type": "object", "additionalProperties": schema}
	case f.IsList():
		addRules(schema, f.Rules().GetRepeated().GetItems())
		schema = object{"type": "array", "items": schema}
	}
	addRules(schema, f.Rules())
	if comment := f.Comment(); comment != "" {
		schema["description"] = comment
	}
	return schema
}

var schemas = map[contract.Type]object{
	contract.String: {"type": "string"},
	contract.Bytes:  {"type": "string", "contentEncoding": "base64"},
	contract.Bool:   {"type": "boolean"},
	contract.Int:    {"type": "integer", "format": "int32"},
	contract.Long:   {"type": "string", "pattern": "^-?[0-9]+$"},
	contract.Float:  {"type": "number", "format": "double"},
	contract.Time:   {"type": "string", "format": "date-time"},
	contract.Object: {"type": "object", "additionalProperties": true},
	contract.Inline: {},
	contract.Other:  {},
}

func valueSchema(f contract.Field) object {
	switch t := f.Type(); {
	case t == contract.Message:
		return ref(f.Shape().Name())
	case t == contract.Enum:
		return object{"type": "string", "enum": f.Choices()}
	case t == contract.Time && f.Param:
		return object{"anyOf": []object{schemas[t], {"type": "string", "format": "date"}}}
	case t == contract.Long && f.Param:
		return object{"anyOf": []object{schemas[t], {"type": "integer", "format": "int64"}}}
	default:
		return maps.Clone(schemas[t])
	}
}

// keywords has the rules that JSON Schema can state.
var keywords = map[protoreflect.Name]string{
	"min_len": "minLength", "max_len": "maxLength", "pattern": "pattern", "in": "enum",
	"min_items": "minItems", "max_items": "maxItems",
	"gt": "exclusiveMinimum", "gte": "minimum", "lt": "exclusiveMaximum", "lte": "maximum",
}

func addRules(schema object, rules *validate.FieldRules) {
	for _, ofType := range []proto.Message{rules.GetString(), rules.GetInt32(), rules.GetDouble(), rules.GetRepeated()} {
		for rule, value := range ofType.ProtoReflect().Range {
			keyword, ok := keywords[rule.Name()]
			switch {
			case !ok:
			case rule.IsList():
				values := make([]any, value.List().Len())
				for i := range values {
					values[i] = value.List().Get(i).Interface()
				}
				schema[keyword] = values
			default:
				schema[keyword] = value.Interface()
			}
		}
	}
}
