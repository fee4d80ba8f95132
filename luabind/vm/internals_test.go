package vm

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestGopherLuaVersion(t *testing.T) {
	entry := reflect.ValueOf(lua.NewState).Pointer()
	if file, _ := runtime.FuncForPC(entry).FileLine(entry); !strings.Contains(file, "gopher-lua@v1.1.2/") {
		t.Fatalf("this package is written for gopher-lua v1.1.2 but built with %s: "+
			"check internals.go and every repair against the new source, then change this test", file)
	}
}

func TestMirrorsMatchTheOriginals(t *testing.T) {
	private := reflect.ValueOf(lua.NewState(threadOptions)).Elem()
	for mirror, original := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[state]():      private.Type(),
		reflect.TypeFor[table]():      reflect.TypeFor[lua.LTable](),
		reflect.TypeFor[frame]():      private.FieldByName("currentFrame").Type().Elem(),
		reflect.TypeFor[registers]():  private.FieldByName("reg").Type().Elem(),
		reflect.TypeFor[frameStack](): private.FieldByName("stack").Elem().Type().Elem(),
	} {
		for i := range mirror.NumField() {
			ours, theirs := mirror.Field(i), original.Field(i)
			if ours.Offset != theirs.Offset || ours.Type.Size() != theirs.Type.Size() ||
				ours.Name != "_" && (ours.Name != theirs.Name || ours.Type.Kind() != theirs.Type.Kind() && ours.Type != reflect.TypeFor[stackInterface]()) {
				t.Errorf("%v.%s does not mirror %v.%s", mirror, ours.Name, original, theirs.Name)
			}
		}
	}
}
