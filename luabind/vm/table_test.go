package vm

import (
	"maps"
	"math/rand/v2"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// Random stores, in phases that fill, scatter and drain, must leave a table that agrees with a map.
func TestTablesAgreeWithAMap(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		subject, model := NewList(nil), map[lua.LValue]lua.LValue{}
		for range 12 {
			next, stride, remove := random.IntN(2)*random.IntN(4000), []int{1, 1, -1, 7, 31, 90}[random.IntN(6)], random.IntN(3) == 0
			lag := random.IntN(2) * 5 // a queue
			for range random.IntN(2500) {
				next += stride
				key := lua.LNumber(next)
				if model[key] = key; remove {
					delete(model, key)
					Set(subject, key, lua.LNil)
				} else if Set(subject, key, key); lag > 0 {
					delete(model, lua.LNumber(next-lag*stride))
					Set(subject, lua.LNumber(next-lag*stride), lua.LNil)
				}
			}
			checkTable(t, subject, model)
		}
	}
}

func checkTable(t *testing.T, subject *lua.LTable, model map[lua.LValue]lua.LValue) {
	t.Helper()
	contents := gopher.Raw(subject)
	unvisited, count := maps.Clone(model), 0
	for key, v, _ := contents.Next(lua.LNil); !gopher.IsNil(key); key, v, _ = contents.Next(key) {
		if unvisited[key] != v || Get(subject, key) != v {
			t.Fatalf("next gave %v = %v, want %v", key, v, unvisited[key])
		}
		delete(unvisited, key)
	}
	Each(subject, func(_, _ lua.LValue) { count++ })
	if len(unvisited) > 0 || count != len(model) || Count(subject) != count {
		t.Fatalf("next missed %d keys, and Each saw %d of %d", len(unvisited), count, len(model))
	}
	if n := contents.Length(); n > 0 && model[lua.LNumber(n)] == nil || model[lua.LNumber(n+1)] != nil {
		t.Fatalf("the length %d is no border", n)
	}
}

func TestTablesTakeRoomForWhatTheyHold(t *testing.T) {
	for source, most := range map[string]int{
		"t[1e7] = 1":                                                   10,
		"for i = 1, 24 do t[2 ^ i] = i end":                            200,
		"for i = 1, 1e5 do t[i] = i; t[i - 3] = nil end":               2000,
		"for i = 1, 1e5 do t['k' .. i] = i; t['k' .. i - 3] = nil end": 100,
	} {
		results, err := run(New(Options{}), "local t = {} "+source+" return t")
		if err != nil {
			t.Fatal(err)
		}
		if slots, keys := gopher.Raw(results[0].(*lua.LTable)).Room(); slots+keys > most {
			t.Errorf("%s: %d slots and %d keys, want at most %d", source, slots, keys, most)
		}
	}
}

func TestListsLiveInTheArray(t *testing.T) {
	for _, source := range []string{
		"for i = 1, 5000 do t[i] = i end",
		"for i = 5000, 1, -1 do t[i] = i end",
		"for i = 0, 4999 do local k = i * 1237 % 5000 + 1; t[k] = k end",
		"for i = 1, 5001 do t[i] = i end t[5001] = nil",
	} {
		results, err := run(New(Options{}), "local t = {} "+source+" return t")
		if err != nil {
			t.Fatal(err)
		}
		subject := results[0].(*lua.LTable)
		_, keys := gopher.Raw(subject).Room()
		if list := List(subject); len(list) != 5000 || list[4999] != lua.LNumber(5000) || keys > 16 {
			t.Errorf("%s: a list of %d, and %d other keys", source, len(list), keys)
		}
	}
}
