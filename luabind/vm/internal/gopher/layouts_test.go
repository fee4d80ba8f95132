package gopher

import (
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestOnlyTheMirroredVersionIsAccepted(t *testing.T) {
	if err := CheckVersion(); err != nil {
		t.Error(err)
	}
	for _, other := range []*debug.Module{
		{Path: modulePath, Version: "v1.2.0"},
		{Path: modulePath, Version: mirroredVersion, Replace: &debug.Module{Path: "../fork", Version: "(devel)"}},
	} {
		if err := checkModules([]*debug.Module{other}); err == nil || !strings.HasSuffix(err.Error(), "gopher-lua="+modulePath+"@"+mirroredVersion) {
			t.Errorf("%v gave %v", other, err)
		}
	}
}

func TestMirrorsMatchTheOriginals(t *testing.T) {
	private := reflect.ValueOf(lua.NewState(ThreadOptions)).Elem()
	for mirror, original := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[State]():      private.Type(),
		reflect.TypeFor[Table]():      reflect.TypeFor[lua.LTable](),
		reflect.TypeFor[Upvalue]():    reflect.TypeFor[lua.Upvalue](),
		reflect.TypeFor[Frame]():      private.FieldByName("currentFrame").Type().Elem(),
		reflect.TypeFor[Registers]():  private.FieldByName("reg").Type().Elem(),
		reflect.TypeFor[FrameStack](): private.FieldByName("stack").Elem().Type().Elem(),
	} {
		for i := range mirror.NumField() {
			ours, theirs := mirror.Field(i), original.Field(i)
			if ours.Offset != theirs.Offset || ours.Type.Size() != theirs.Type.Size() ||
				ours.Name != "_" && (!strings.EqualFold(ours.Name, theirs.Name) || ours.Type.Kind() != theirs.Type.Kind() && ours.Type != reflect.TypeFor[StackInterface]()) {
				t.Errorf("%v.%s does not mirror %v.%s", mirror, ours.Name, original, theirs.Name)
			}
		}
	}
}
