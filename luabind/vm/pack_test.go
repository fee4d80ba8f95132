package vm

import "testing"

// The bytes are those that Python's struct module gives.
func TestPack(t *testing.T) {
	const script = `
local function hex(s) return (s:gsub(".", function(c) return ("%02x"):format(c:byte()) end)) end
local function both(format, bytes, ...)
  local packed, values = format:pack(...), {...}
  assert(hex(packed) == bytes, format .. " gave " .. hex(packed))
  local back = {format:unpack("????????" .. packed, 9)}
  assert(table.remove(back) == #packed + 9 and #back == #values, format)
  for i, v in ipairs(values) do assert(back[i] == v, format .. " gave back " .. back[i]) end
end
both("bBhH", "80ff0080ffff", -128, 255, -32768, 65535)
both(">i3 I4 <i4", "fffffedeadbeef01000000", -2, 0xdeadbeef, 1)
both("f>d", "0000c03fc002000000000000", 1.5, -2.25)
both("jJ", "0000000000000080ffffffffffffffff", "-9223372036854775808", "18446744073709551615")
both(">i16 I9", "ffffffffffffffffffffffffffffffff000020000000000000", -1, 2^53)
both("s1 z c2 x >s2", "026869796f00616200000121", "hi", "yo", "ab", "!")
both("!4 b d b Xi2", "01000000000000000000f03f0200", 1, 1, 2)
assert(("c4"):pack "a" == "a\0\0\0" and ("!bi8h"):packsize() == 18 and ("B"):unpack("abc", -1) == 99)

local function refused(text, ...)
  local ok, message = pcall(...)
  assert(not ok and message:find(text, 1, true), message)
end
for _, case in ipairs {
  {"overflow", "b", 128}, {"overflow", "b", -129}, {"overflow", "J", -1}, {"overflow", "j", 2^63},
  {"no integer", "i", 0.5}, {"no integer", "i", 0/0}, {"number expected", "ii", 1}, {"longer", "c1", "ab"},
  {"does not fit", "s1", ("x"):rep(256)}, {"zeros", "z", "\0"}, {"out of limits", "i17"}, {"option 'y'", "y"},
  {"missing size", "c"}, {"option 'X'", "X"}, {"power of 2", "!i3", 1}, {"too large", "c99999999999"},
} do refused(case[1], string.pack, unpack(case, 2)) end
refused("too short", string.unpack, "i", "abc")
refused("too short", string.unpack, "s", ("\255"):rep(9))
refused("unfinished", string.unpack, "z", "abc")
refused("64 bits", string.unpack, "I9", ("\1"):rep(9))
refused("out of string", string.unpack, "", "abc", 5)
refused("variable-length", string.packsize, "s")`
	machine := New(Options{})
	chunk, err := machine.Load(script, "pack")
	if err == nil {
		_, err = Call(machine.L, chunk)
	}
	if err != nil {
		t.Fatal(err)
	}
}
