-- Double-buffered streaming: while a kernel works on one buffer, the next chunk is uploaded into the other.
-- Streams order work that shares memory by themselves, so this needs no semaphore.
local small = vk.device().type == "cpu"
local CHUNKS, WORDS, ROUNDS = 24, small and 2 ^ 16 or 2 ^ 23, small and 4 or 800 -- a kernel as long as an upload
local checksum = vk.kernel "checksum.comp"

-- Three different chunks take turns in two buffers, so a stale buffer would show in the sums.
local chunks, expected = {}, {}
for turn = 0, 2 do
  local pattern, sum = {}, 0
  for i = 1, 64 do
    local word = 100 * turn + i
    pattern[i] = word
    for _ = 1, ROUNDS do
      word = bit.bxor(word, bit.lshift(word, 13))
      word = bit.bxor(word, bit.rshift(word, 17))
      word = bit.bxor(word, bit.lshift(word, 5))
    end
    sum = (sum + word) % 2 ^ 32
  end
  chunks[turn] = vk.array("u32", pattern):bytes():rep(WORDS / 64)
  for chunk = turn, CHUNKS - 1, 3 do expected[chunk + 1] = sum * WORDS / 64 % 2 ^ 32 end
end

local function seconds(uploads, kernels)
  local front, back, sums = vk.buffer("u32", WORDS), vk.buffer("u32", WORDS), vk.buffer("u32", CHUNKS)
  vk.sync()
  local start = vk.now()
  for chunk = 0, CHUNKS - 1 do
    uploads:update(front, chunks[chunk % 3])
    kernels:dispatch(checksum, WORDS / 16, {words = front, sums = sums, chunk = chunk, rounds = ROUNDS})
    front, back = back, front
  end
  vk.assert_close(sums, expected)
  return vk.now() - start
end

local compute, transfer = vk.stream(), vk.stream{kind = "transfer"}
local one, two = math.huge, math.huge
for _ = 1, 4 do -- the first passes also allocate staging memory
  one, two = math.min(one, seconds(compute, compute)), math.min(two, seconds(transfer, compute))
end
print(string.format("%d chunks of %g MiB on %s", CHUNKS, WORDS / 2 ^ 18, vk.device().name))
print(string.format("one stream   %6.1f ms", 1000 * one))
print(string.format("two streams  %6.1f ms, on %s", 1000 * two, compute.queue == transfer.queue and "one queue" or "two queues"))
