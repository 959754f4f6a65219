package protofile

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// declarations writes a file's types and extensions, and the options that say where generated
// code goes. That is enough to compile the files that import it.
func declarations(file protoreflect.FileDescriptor) []byte {
	var p printer
	p.line("// The declarations of %s, written from its descriptor by Winnow.", file.Path())
	p.line("// Its comments and most options are left out: if you have the original, use that.")
	p.line("syntax = %q;", file.Syntax())
	p.line("package %s;", file.Package())
	for i := range file.Imports().Len() {
		p.line("import %q;", file.Imports().Get(i).Path())
	}
	var options []string
	for option, value := range file.Options().ProtoReflect().Range {
		switch option.Kind() {
		case protoreflect.StringKind:
			options = append(options, fmt.Sprintf("%s = %q", option.Name(), value))
		case protoreflect.BoolKind:
			options = append(options, fmt.Sprintf("%s = %s", option.Name(), value))
		}
	}
	for _, option := range slices.Sorted(slices.Values(options)) {
		p.line("option %s;", option)
	}
	p.scope(file)
	return p.text
}

type printer struct {
	text  []byte
	depth int
}

func (p *printer) line(format string, args ...any) {
	p.text = fmt.Appendf(p.text, strings.Repeat("  ", p.depth)+format+"\n", args...)
}

func (p *printer) block(heading string, body func()) {
	p.line("%s {", heading)
	p.depth++
	body()
	p.depth--
	p.line("}")
}

// A scope is a file or a message.
type scope interface {
	Enums() protoreflect.EnumDescriptors
	Messages() protoreflect.MessageDescriptors
	Extensions() protoreflect.ExtensionDescriptors
}

func (p *printer) scope(s scope) {
	for i := range s.Enums().Len() {
		enum := s.Enums().Get(i)
		p.block("enum "+string(enum.Name()), func() {
			for j := range enum.Values().Len() {
				p.line("%s = %d;", enum.Values().Get(j).Name(), enum.Values().Get(j).Number())
			}
		})
	}
	for i := range s.Messages().Len() {
		if m := s.Messages().Get(i); !m.IsMapEntry() {
			p.block("message "+string(m.Name()), func() { p.message(m) })
		}
	}
	for i := range s.Extensions().Len() {
		extension := s.Extensions().Get(i)
		p.block("extend ."+string(extension.ContainingMessage().FullName()), func() { p.field(extension) })
	}
}

func (p *printer) message(m protoreflect.MessageDescriptor) {
	p.scope(m)
	for i := range m.Fields().Len() {
		field := m.Fields().Get(i)
		switch oneof := field.ContainingOneof(); {
		case oneof == nil || oneof.IsSynthetic():
			p.field(field)
		case oneof.Fields().Get(0) == field:
			p.block("oneof "+string(oneof.Name()), func() {
				for j := range oneof.Fields().Len() {
					p.field(oneof.Fields().Get(j))
				}
			})
		}
	}
	for i := range m.ExtensionRanges().Len() {
		numbers := m.ExtensionRanges().Get(i)
		p.line("extensions %d to %d;", numbers[0], numbers[1]-1)
	}
}

func (p *printer) field(f protoreflect.FieldDescriptor) {
	kind := typeName(f)
	switch {
	case f.IsMap():
		kind = fmt.Sprintf("map<%s, %s>", typeName(f.MapKey()), typeName(f.MapValue()))
	case f.Cardinality() != protoreflect.Optional || f.HasOptionalKeyword():
		kind = f.Cardinality().String() + " " + kind
	}
	p.line("%s %s = %d;", kind, f.Name(), f.Number())
}

func typeName(f protoreflect.FieldDescriptor) string {
	switch {
	case f.Message() != nil:
		return "." + string(f.Message().FullName())
	case f.Enum() != nil:
		return "." + string(f.Enum().FullName())
	}
	return f.Kind().String()
}
