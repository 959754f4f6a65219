// Package apijson is the JSON form of the API's messages: protobuf's own, in
// snake_case, except that fields marked inline_json stand as the JSON they hold.
package apijson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Marshal returns m as compact JSON.
func Marshal(m proto.Message) ([]byte, error) {
	data, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(m)
	if err != nil {
		return nil, err
	}
	if d := m.ProtoReflect().Descriptor(); hasInline(d) {
		data = rewrite(nil, gjson.ParseBytes(data), d, unquote)
	}
	// protojson varies its spacing on purpose. Compact also checks what was inlined.
	var out bytes.Buffer
	if err := json.Compact(&out, data); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// Unmarshal reads m from JSON. An enum may have its plain name, and a time may be a date.
// An unknown field is an error, and an error names its field.
func Unmarshal(data []byte, m proto.Message) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err := unmarshal(data, m); err != nil {
		return err
	}
	keepOffset(data, m.ProtoReflect())
	return nil
}

func unmarshal(data []byte, m proto.Message) error {
	d := m.ProtoReflect().Descriptor()
	// gjson trusts its input, so the syntax and the depth are checked before it reads.
	if hasInline(d) {
		if !json.Valid(data) {
			return syntaxError(data)
		}
		data = rewrite(make([]byte, 0, len(data)+len(data)/8), gjson.ParseBytes(data), d, quote)
	}
	if protojson.Unmarshal(data, m) == nil {
		return nil
	}
	if !json.Valid(data) {
		return syntaxError(data)
	}
	strict, err := strictMessage(gjson.ParseBytes(data), m.ProtoReflect(), "")
	if err != nil {
		return err
	}
	return reword(protojson.Unmarshal(strict, m))
}

func syntaxError(data []byte) error {
	err := json.Unmarshal(data, new(struct{}))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("not JSON at line %d, byte %d: %w", line, syntax.Offset, err)
	}
	return err
}

// A conversion appends the other form of one inline value.
type conversion func(out []byte, value gjson.Result) []byte

func quote(out []byte, value gjson.Result) []byte {
	out = append(out, '"')
	for _, c := range []byte(value.Raw) {
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n', '\r', '\t':
			// Valid JSON has no other control byte, and these only between tokens.
			out = append(out, ' ')
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

func unquote(out []byte, value gjson.Result) []byte {
	if value.Str == "" {
		return append(out, "null"...)
	}
	return append(out, value.Str...)
}

// rewrite appends object, a message of type d, with its inline fields converted.
// What has the wrong shape is copied, for protojson to complain about.
func rewrite(out []byte, object gjson.Result, d protoreflect.MessageDescriptor, convert conversion) []byte {
	if !object.IsObject() {
		return append(out, object.Raw...)
	}
	return join(out, '{', '}', object, func(out []byte, key, value gjson.Result) []byte {
		out = append(append(out, key.Raw...), ':')
		field := FieldNamed(d, key.Str)
		if field == nil || value.Type == gjson.Null || !holdsInline(field) || field.IsList() && !value.IsArray() {
			return append(out, value.Raw...)
		}
		one := func(out []byte, _, value gjson.Result) []byte {
			if field.Message() != nil {
				return rewrite(out, value, field.Message(), convert)
			}
			return convert(out, value)
		}
		if field.IsList() {
			return join(out, '[', ']', value, one)
		}
		return one(out, key, value)
	})
}

// FieldNamed returns the field that has a name in JSON, or nil.
func FieldNamed(d protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	return cmp.Or(d.Fields().ByTextName(name), d.Fields().ByJSONName(name))
}

func join(out []byte, open, end byte, members gjson.Result, each func(out []byte, key, value gjson.Result) []byte) []byte {
	out = append(out, open)
	start := len(out)
	for key, value := range members.ForEach {
		if len(out) > start {
			out = append(out, ',')
		}
		out = each(out, key, value)
	}
	return append(out, end)
}

func hasInline(d protoreflect.MessageDescriptor) bool {
	// Other packages have no inline fields, and some of their types are recursive.
	if d.ParentFile().Package() != winnowv1.File_winnow_v1_options_proto.Package() {
		return false
	}
	for i := range d.Fields().Len() {
		if holdsInline(d.Fields().Get(i)) {
			return true
		}
	}
	return false
}

func holdsInline(field protoreflect.FieldDescriptor) bool {
	if field.Message() != nil {
		return hasInline(field.Message())
	}
	return IsInline(field)
}

// IsInline reports whether a field is text over gRPC, and in JSON the value that the text holds.
func IsInline(field protoreflect.FieldDescriptor) bool {
	return proto.GetExtension(field.Options(), winnowv1.E_InlineJson).(bool)
}
