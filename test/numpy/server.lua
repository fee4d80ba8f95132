-- Runs the scripts whose paths arrive on standard input. The answer to each is "error MESSAGE", or the number of
-- buffers that it returned and then, for each, a line "TYPE BYTES DIMENSION..." and its bytes.
local function answer(path)
  local results = {dofile(path)}
  for i, buffer in ipairs(results) do
    local bytes = buffer:bytes()
    results[i] = string.format("%s %d %s\n", buffer.type, #bytes, table.concat(buffer.shape, " ")) .. bytes
  end
  return #results .. "\n" .. table.concat(results)
end

for path in io.lines() do
  local ok, text = pcall(answer, path)
  if not ok then pcall(vk.sync) end -- an error that is still on its way is not the next script's
  io.write(ok and text or "error " .. tostring(text):gsub("\n", " ") .. "\n")
  io.flush()
end
