local function one() return {1} end

vk.test("a kept name belongs to one line", function()
  vk.keep("copied", one)
  vk.assert_error(function() vk.keep("copied", one) end, "'copied' is already kept at .*keep_test.lua:4")
end)

vk.test("a line keeps one value under a name", function()
  local function sized(n) return vk.keep("sized", function() return {n} end) end
  local first = sized(1)
  assert(sized(1) == first)
  vk.assert_error(function() sized(2) end, "'sized' is already kept by this line")
  vk.loop(function(frame)
    assert(sized(frame)[1] == frame)
    return frame < 3
  end)
end)

vk.test("a line does not answer for one buffer with what it made from another", function()
  local function copy_of(x) return vk.keep("copy", function() return x:clone() end) end
  local a, b = vk.array("f32", {1}), vk.array("f32", {2})
  assert(copy_of(a) == copy_of(a))
  vk.assert_error(function() copy_of(b) end, "'copy' is already kept by this line")
end)
