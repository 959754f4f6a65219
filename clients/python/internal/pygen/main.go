// Command pygen writes the Python client's generated files into a folder, from
// the descriptor set that protoimage writes on its standard input.
//
// protoc's own Python output would import buf.validate and google.api, claim
// their names in the process's one descriptor pool, and tie users to a release
// of protobuf. This writes bare descriptors for a private pool, and types for
// the plain dictionaries that the client deals in.
package main

import (
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/winnow/winnow/internal/apijson/contract"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: pygen FOLDER <IMAGE")
	}
	if err := run(os.Stdin, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(image io.Reader, dir string) error {
	api, err := contract.Read(image)
	if err != nil {
		return err
	}
	descriptors, err := proto.MarshalOptions{Deterministic: true}.Marshal(stripServerOnly(proto.CloneOf(api.Files)))
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "_generated", "contract.binpb"), descriptors, 0o666),
		os.WriteFile(filepath.Join(dir, "_generated", "methods.py"), methodsFile(api), 0o666),
		os.WriteFile(filepath.Join(dir, "types.py"), typesFile(api), 0o666),
	)
}

// stripServerOnly leaves only what a client needs to encode messages and read errors.
func stripServerOnly(set *descriptorpb.FileDescriptorSet) *descriptorpb.FileDescriptorSet {
	serverOnly := func(name string) bool {
		return strings.HasPrefix(name, "buf/") || strings.HasPrefix(name, "google/api/") ||
			name == "google/protobuf/descriptor.proto" || name == "winnow/v1/options.proto"
	}
	files := slices.DeleteFunc(set.File, func(f *descriptorpb.FileDescriptorProto) bool { return serverOnly(f.GetName()) })
	for _, f := range files {
		f.Dependency = slices.DeleteFunc(f.Dependency, serverOnly)
		f.SourceCodeInfo = nil
		clearOptions(f.ProtoReflect())
	}
	return &descriptorpb.FileDescriptorSet{File: append(files,
		protodesc.ToFileDescriptorProto(anypb.File_google_protobuf_any_proto),
		protodesc.ToFileDescriptorProto(status.File_google_rpc_status_proto),
	)}
}

// clearOptions removes every option that is an extension, at any depth.
func clearOptions(m protoreflect.Message) {
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.IsExtension():
			m.Clear(f)
		case f.Message() == nil:
		case f.IsList():
			for i := range v.List().Len() {
				clearOptions(v.List().Get(i).Message())
			}
		default:
			clearOptions(v.Message())
		}
		return true
	})
}
