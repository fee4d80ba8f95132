-- Shares files among the processes of a job, which each count the lines in theirs:
--   mpirun -n 4 vkscript run main.lua FILE...
-- Run alone, it is rank 0 of 1 and takes them all.
local count = vk.kernel "count_lines.comp"
local files = #arg > 0 and arg or {vk.path "main.lua", vk.path "count_lines.comp"}

local CHUNK = 16 * 2 ^ 20
local text, lines = vk.buffer("u8", CHUNK), vk.buffer("u32", 1)

local function next_chunk(file)
  local chunk, problem = file:read(CHUNK)
  assert(not problem, problem)
  return chunk
end

for i = 1 + vk.job.rank, #files, vk.job.count do
  local file = assert(io.open(files[i], "rb"))
  lines:fill(0)
  for chunk in next_chunk, file do
    count(#chunk, {text = text:write(chunk):slice(0, #chunk), lines = lines})
  end
  file:close()
  print(string.format("rank %d of %d, device %d: %s has %d lines",
    vk.job.rank, vk.job.count, vk.device().index, files[i], lines:get(0)))
end
