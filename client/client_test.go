package client_test

import (
	"reflect"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/winnow/winnow/client"
)

func TestTheClientHasEveryService(t *testing.T) {
	c, err := client.New("127.0.0.1:1") // it connects on first use
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	seen := 0
	protoregistry.GlobalFiles.RangeFilesByPackage("winnow.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			name := string(file.Services().Get(i).Name())
			if field := reflect.ValueOf(c).Elem().FieldByName(name + "Client"); !field.IsValid() || field.IsNil() {
				t.Errorf("it lacks %s", name)
			}
			seen++
		}
		return true
	})
	if seen == 0 {
		t.Error("no service is registered")
	}
}
