local function contents(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read "*a"
  file:close()
  return text
end

vk.test("a video takes images and buffers, as they are at the call", function()
  local path = os.tmpname()
  local movie = vk.video(path .. ".gif", {fps = 10})
  local grey = vk.buffer("f32", {2, 3}):fill(0.2)
  movie:add(grey):add(vk.image("rgba8", {3, 2}):fill {1, 0, 0.4, 0})
  grey:fill(1)
  vk.assert_error(function() movie:add(vk.buffer("f32", {3, 2})) end, "has frames of 3 x 2, but this one is 2 x 3")
  vk.assert_error(function() movie:add(vk.buffer("i32", {2, 3})) end, "not i32")
  movie:close()
  movie:close()
  vk.assert_error(function() movie:add(grey) end, "is closed")
  local gif = contents(path .. ".gif")
  os.remove(path .. ".gif")
  os.remove(path)
  -- Each frame's palette starts with its one colour.
  assert(gif:find("^GIF89a\3%z\2%z.*\135\51\51\51.*\135\255%z\102.*;$"))
end)

vk.test("a video that cannot be written says so at once", function()
  vk.assert_error(function() vk.video "out.avi" end, ".gif, .mp4 or .webm")
  vk.assert_error(function() vk.video "no such folder/out.gif" end, "no such folder/out.gif")
  vk.assert_error(function() vk.video("out.gif", {fps = 60}) end, "at most 50 frames a second")
  vk.assert_error(function() vk.video("out.mp4", {fps = -1}) end, "fps must be from")
end)
