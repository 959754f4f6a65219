package contract

import (
	"slices"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/winnow/winnow/internal/apijson"
)

// Field is a key of a [Shape].
type Field struct {
	protoreflect.FieldDescriptor
	Param bool
}

// Type is what a field holds in JSON or, if it is a list or a map, what each member does.
type Type int

// The types.
const (
	Other Type = iota // a message of another package
	String
	Bytes // in base64
	Bool
	Int
	Long // 64 bits, which JSON writes as a string
	Float
	Enum // see [Field.Choices]
	Time
	Object  // any, such as metadata
	Inline  // any JSON, such as a provider's message
	Message // see [Field.Shape]
)

// member describes one value of the field.
func (f Field) member() protoreflect.FieldDescriptor {
	if f.IsMap() {
		return f.MapValue()
	}
	return f.FieldDescriptor
}

// Type returns the field's type.
func (f Field) Type() Type {
	if apijson.IsInline(f.FieldDescriptor) {
		return Inline
	}
	switch m := f.member(); m.Kind() {
	case protoreflect.StringKind:
		return String
	case protoreflect.BytesKind:
		return Bytes
	case protoreflect.BoolKind:
		return Bool
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return Float
	case protoreflect.EnumKind:
		return Enum
	case protoreflect.Int64Kind, protoreflect.Uint64Kind, protoreflect.Sint64Kind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return Long
	case protoreflect.MessageKind:
		if m.Message().ParentFile().Package() == apiPackage {
			return Message
		}
		return wellKnown[m.Message().FullName()]
	}
	return Int
}

var wellKnown = map[protoreflect.FullName]Type{"google.protobuf.Timestamp": Time, "google.protobuf.Struct": Object}

// Shape returns the shape of a [Message].
func (f Field) Shape() Shape { return Shape{f.member().Message(), f.Param} }

// Choices returns the values of an [Enum]. A parameter may also have their plain names.
func (f Field) Choices() []string {
	var plain, full []string
	for i, values := 0, f.member().Enum().Values(); i < values.Len(); i++ {
		full = append(full, string(values.Get(i).Name()))
		if f.Param && i > 0 {
			plain = append(plain, apijson.PlainName(values.Get(i)))
		}
	}
	return append(plain, full...)
}

// Rules returns what the server requires of the field in a request, or nil.
func (f Field) Rules() *validate.FieldRules {
	if !f.Param {
		return nil
	}
	return proto.GetExtension(f.Options(), validate.E_Field).(*validate.FieldRules)
}

// Optional reports whether a request may leave the field out, or a reply may lack it.
func (f Field) Optional() bool {
	if !f.Param {
		return f.HasPresence() || f.Type() == Inline && !f.IsList()
	}
	rules := f.Rules()
	if rules.GetRequired() {
		return false
	}
	// Other rules hold only of a field that is set, if the server can tell.
	return f.HasPresence() || rules.GetIgnore() != validate.Ignore_IGNORE_UNSPECIFIED ||
		rules.GetString().GetMinLen() == 0 && rules.GetRepeated().GetMinItems() == 0 && !f.mustChoose()
}

// mustChoose reports whether a string must be one of some words, and may not be empty.
func (f Field) mustChoose() bool {
	words := f.Rules().GetString().GetIn()
	return len(words) > 0 && !slices.Contains(words, "")
}

// Comment returns what the contract says of the field.
func (f Field) Comment() string { return comment(f.FieldDescriptor) }
