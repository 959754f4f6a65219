// Package contract reads the API's descriptors as its JSON form has them. The generators of
// the Python client, the TypeScript client and the OpenAPI document all start here, and
// the server finds its routes.
package contract

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

const apiPackage = "winnow.v1"

// API is the calls that do not stream, and the messages that they reach.
type API struct {
	Files  *descriptorpb.FileDescriptorSet
	Calls  []Call
	Shapes []Shape
}

// Read reads the descriptor set that protoimage writes, which has the comments.
func Read(image io.Reader) (*API, error) {
	data, err := io.ReadAll(image)
	if err != nil {
		return nil, err
	}
	api := &API{Files: new(descriptorpb.FileDescriptorSet)}
	if err := proto.Unmarshal(data, api.Files); err != nil {
		return nil, err
	}
	registry, err := protodesc.NewFiles(api.Files)
	if err != nil {
		return nil, err
	}
	for _, file := range api.Files.File {
		if file.GetPackage() == apiPackage {
			d, _ := registry.FindFileByPath(file.GetName()) // the registry was made of these
			api.add(d)
		}
	}
	return api, nil
}

// Linked returns the API that this program was built with. It has neither Files nor comments.
func Linked() *API {
	api := new(API)
	protoregistry.GlobalFiles.RangeFilesByPackage(apiPackage, func(file protoreflect.FileDescriptor) bool {
		api.add(file)
		return true
	})
	return api
}

func (a *API) add(file protoreflect.FileDescriptor) {
	for i := range file.Services().Len() {
		methods := file.Services().Get(i).Methods()
		for j := range methods.Len() {
			if call := (Call{methods.Get(j)}); !call.IsStreamingClient() && !call.IsStreamingServer() {
				a.Calls = append(a.Calls, call)
				a.reach(call.Request())
				a.reach(call.Reply())
			}
		}
	}
}

func (a *API) reach(s Shape) {
	if slices.Contains(a.Shapes, s) {
		return
	}
	a.Shapes = append(a.Shapes, s)
	for _, f := range s.Fields() {
		if f.Type() == Message {
			a.reach(f.Shape())
		}
	}
}

// Call is a method that does not stream.
type Call struct{ protoreflect.MethodDescriptor }

// Name is what clients call it, such as "ListFacts". They have no streams, so a call that
// does a stream's work at once takes the stream's name.
func (c Call) Name() string { return strings.TrimSuffix(string(c.MethodDescriptor.Name()), "AtOnce") }

// Request returns what it takes.
func (c Call) Request() Shape { return Shape{c.Input(), true} }

// Reply returns what it gives.
func (c Call) Reply() Shape { return Shape{c.Output(), false} }

// Route returns its HTTP method and path. The path is empty if it has none.
func (c Call) Route() (method, path string) {
	rule := proto.GetExtension(c.Options(), annotations.E_Http).(*annotations.HttpRule)
	if rule.GetGet() != "" {
		return http.MethodGet, rule.GetGet()
	}
	return http.MethodPost, rule.GetPost()
}

// Shape is a message as a JSON object: a parameter, where most keys may be left out, or a reply.
type Shape struct {
	protoreflect.MessageDescriptor
	Param bool
}

// Name tells a message's two shapes apart, as in "TaskState" and "TaskStateParam".
func (s Shape) Name() string {
	name := strings.ReplaceAll(strings.TrimPrefix(string(s.FullName()), apiPackage+"."), ".", "")
	if s.Param && !strings.HasSuffix(name, "Request") {
		name += "Param"
	}
	return name
}

// Fields returns its fields in order.
func (s Shape) Fields() []Field {
	all := s.MessageDescriptor.Fields()
	fields := make([]Field, all.Len())
	for i := range fields {
		fields[i] = Field{all.Get(i), s.Param}
	}
	return fields
}

// Comment returns what the contract says of the call.
func (c Call) Comment() string { return comment(c.MethodDescriptor) }

// Comment returns what the contract says of the message.
func (s Shape) Comment() string { return comment(s.MessageDescriptor) }

func comment(d protoreflect.Descriptor) string {
	text := d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments
	return strings.ReplaceAll(strings.TrimSpace(text), "\n ", "\n")
}
