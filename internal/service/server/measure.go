package server

import (
	"cmp"
	"fmt"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/corpus"
)

// A value of two bytes takes a hundred once it is decoded, so a request is measured
// before that. Only what would be costly is refused here: the exact checks follow.
const (
	maxValues = 2_000_000
	// maxStructValues is more than metadata of the largest size can have.
	maxStructValues = corpus.MaxMetadata / 2
	// maxLevels leaves room for the request's own levels above a message's.
	maxLevels = 2 * chat.MaxDepth

	structName, valueName = "google.protobuf.Struct", "google.protobuf.Value"
)

var (
	errTooManyValues = fault.Invalid.Errorf("the request has more than %d values: send it in several", maxValues)
	errLargeStruct   = fmt.Errorf("it has more than the limit of %d bytes", corpus.MaxMetadata)
)

// countJSON returns about how many values JSON has, and how many levels. It need not be valid.
func countJSON[Text string | []byte](text Text) (values, levels int) {
	for i, level := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case ',':
			values++
		case '{', '[':
			values, level = values+1, level+1
			levels = max(levels, level)
		case '}', ']':
			level--
		}
	}
	return values, levels
}

// measureJSON counts the values of a request of type d, or if that is nil of a provider's.
func measureJSON(body []byte, d protoreflect.MessageDescriptor) (values int, err error) {
	values, levels := countJSON(body)
	switch {
	case d == nil:
	case levels > maxLevels:
		return 0, tooDeep("the request")
	case values > maxStructValues:
		err = checkMembers(gjson.ParseBytes(body), d)
	}
	return values, checkCount(values, err)
}

func checkCount(values int, err error) error {
	if err != nil {
		return fault.Invalid.Errorf("%w", err)
	} else if values > maxValues {
		return errTooManyValues
	}
	return nil
}

// checkMembers finds a list or a Struct that is far too large.
func checkMembers(object gjson.Result, d protoreflect.MessageDescriptor) error {
	for key, value := range object.ForEach {
		field := apijson.FieldNamed(d, key.Str)
		if field == nil || value.Type != gjson.JSON {
			continue
		} else if !field.IsList() {
			if err := checkMember(value, field, 0); err != nil {
				return err
			}
			continue
		}
		index, limit := 0, maxLength(field)
		for _, member := range value.ForEach {
			if index == limit {
				return tooLong(field)
			} else if err := checkMember(member, field, index); err != nil {
				return err
			}
			index++
		}
	}
	return nil
}

func checkMember(value gjson.Result, field protoreflect.FieldDescriptor, index int) error {
	switch d := field.Message(); {
	case d == nil || len(value.Raw) <= corpus.MaxMetadata:
	case d.FullName() != structName:
		return within(field, index, ".", checkMembers(value, d))
	default:
		if values, _ := countJSON(value.Raw); values > 2*maxStructValues { // an empty list counts twice
			return within(field, index, ": ", errLargeStruct)
		}
	}
	return nil
}

// measureWire is measureJSON for protobuf's own form.
func measureWire(message []byte, d protoreflect.MessageDescriptor) (values int, err error) {
	if len(message) <= smallRequest {
		return 0, nil
	}
	values, err = countWire(message, d)
	return values, checkCount(values, err)
}

// countWire stops at what is malformed, as decoding will. No request's type holds itself, but for Struct.
func countWire(message []byte, d protoreflect.MessageDescriptor) (values int, err error) {
	lengths := make([]int, d.Fields().Len())
	for field, content := range fieldsOf(message, d) {
		index, inner := lengths[field.Index()], 0
		lengths[field.Index()]++
		switch {
		case field.IsList() && index > 0 && index%lengthStep == 0 && index > maxLength(field):
			return 0, tooLong(field)
		case field.Message() == nil:
			if len(content) > 2*valueWeight && apijson.IsInline(field) {
				inner, _ = countJSON(content)
			}
		case field.Message().FullName() != structName:
			inner, err = countWire(content, field.Message())
			err = within(field, index, ".", err)
		default:
			inner, err = countStruct(content, field.Message(), 0)
			err = within(field, index, ": ", err)
		}
		if values += 1 + inner; err != nil || values > maxValues {
			break
		}
	}
	return values, err
}

// lengthStep is how often a list's length is held against its limit, which is slow to look up.
const lengthStep = 1024

// countStruct counts the values in a Struct, or in a part of one.
func countStruct(message []byte, d protoreflect.MessageDescriptor, depth int) (values int, err error) {
	if depth > 3*maxLevels { // a level is a Struct, an entry and a Value
		return 0, fmt.Errorf("nested more than %d levels deep", chat.MaxDepth)
	}
	for field, content := range fieldsOf(message, d) {
		if field.Message() == nil {
			continue
		}
		inner, err := countStruct(content, field.Message(), depth+1)
		if field.Message().FullName() == valueName || field.IsMap() && inner == 0 {
			inner++
		}
		if values += inner; err != nil || values > maxStructValues {
			return 0, cmp.Or(err, errLargeStruct)
		}
	}
	return values, nil
}

// fieldsOf yields each known field of an encoded message, with its content if that has a length.
func fieldsOf(message []byte, d protoreflect.MessageDescriptor) func(func(protoreflect.FieldDescriptor, []byte) bool) {
	return func(yield func(protoreflect.FieldDescriptor, []byte) bool) {
		for len(message) > 0 {
			number, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			var content []byte
			if kind == protowire.BytesType {
				_, _, tag := protowire.ConsumeTag(message)
				content, _ = protowire.ConsumeBytes(message[tag:])
			}
			message = message[size:]
			if field := d.Fields().ByNumber(number); field != nil && !yield(field, content) {
				return
			}
		}
	}
}

func maxLength(list protoreflect.FieldDescriptor) int {
	rules := proto.GetExtension(list.Options(), validate.E_Field).(*validate.FieldRules)
	return cmp.Or(int(rules.GetRepeated().GetMaxItems()), maxValues)
}

func tooLong(list protoreflect.FieldDescriptor) error {
	return fmt.Errorf("%s: must contain no more than %d item(s)", list.Name(), maxLength(list))
}

// within puts a field's name before an error, if there is one.
func within(field protoreflect.FieldDescriptor, index int, separator string, err error) error {
	switch {
	case err == nil:
		return nil
	case field.IsList():
		return fmt.Errorf("%s[%d]%s%w", field.Name(), index, separator, err)
	}
	return fmt.Errorf("%s%s%w", field.Name(), separator, err)
}
