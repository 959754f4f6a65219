// Package protofile gives the contract as .proto files that any tool can load.
package protofile

import (
	"path"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const contract = "winnow.v1"

// All returns the contract's files and those that they import, by their import paths. The
// contract's own are its sources. The others are written from the descriptors that Winnow
// links, but for google/protobuf, which every tool has.
func All() (map[string][]byte, error) {
	files := map[string][]byte{}
	var queue []protoreflect.FileDescriptor
	protoregistry.GlobalFiles.RangeFilesByPackage(contract, func(file protoreflect.FileDescriptor) bool {
		queue = append(queue, file)
		return true
	})
	for ; len(queue) > 0; queue = queue[1:] {
		file, name := queue[0], queue[0].Path()
		switch {
		case files[name] != nil || strings.HasPrefix(name, "google/protobuf/"):
			continue
		case file.Package() == contract:
			source, err := winnowv1.Sources.ReadFile(path.Base(name))
			if err != nil {
				return nil, err
			}
			files[name] = source
		default:
			files[name] = declarations(file)
		}
		for i := range file.Imports().Len() {
			queue = append(queue, file.Imports().Get(i).FileDescriptor)
		}
	}
	return files, nil
}
