-- Text to tokens and back, by the byte-pair encoding in a tokenizer.json. Words are split at spaces and punctuation,
-- more simply than in training, so unusual text may get other tokens. They still spell the same text.

-- The vocabulary writes each byte as a printable character.
local letters, bytes, unprintable = {}, {}, 0
for byte = 0, 255 do
  local code = byte
  if byte <= 32 or byte >= 127 and byte <= 160 or byte == 173 then code, unprintable = 256 + unprintable, unprintable + 1 end
  local letter = code < 128 and string.char(code) or string.char(192 + math.floor(code / 64), 128 + code % 64)
  letters[string.char(byte)], bytes[letter] = letter, string.char(byte)
end

-- Joins a word's pieces two at a time, in the order in which the pairs were learned.
local function split(word, ranks)
  local pieces = {}
  for byte in word:gmatch "." do pieces[#pieces + 1] = letters[byte] end
  while true do
    local best, at = math.huge, nil
    for i = 1, #pieces - 1 do
      local rank = ranks[pieces[i] .. " " .. pieces[i + 1]] or math.huge
      if rank < best then best, at = rank, i end
    end
    if not at then return pieces end
    pieces[at] = pieces[at] .. table.remove(pieces, at + 1)
  end
end

---@param path string
---@return {encode: (fun(text: string): integer[]), decode: fun(token: integer): string}
return function(path)
  local file = vk.load(path)
  assert(file.decoder.type == "ByteLevel", path .. " is not a byte-level tokenizer")
  local vocabulary, spellings, ranks = file.model.vocab, {}, {}
  for spelling, token in pairs(vocabulary) do spellings[token] = spelling end
  for rank, pair in ipairs(file.model.merges) do ranks[type(pair) == "table" and table.concat(pair, " ") or pair] = rank end

  local function encode(text)
    local tokens, at = {}, 1
    while at <= #text do
      local word = text:match("^ ?[%a\128-\255]+", at) or text:match("^'%l+", at) or text:match("^ ?%p+", at) or text:sub(at, at)
      for _, piece in ipairs(split(word, ranks)) do tokens[#tokens + 1] = vocabulary[piece] end
      at = at + #word
    end
    return tokens
  end

  local function decode(token) return ((spellings[token] or ""):gsub(".[\128-\191]*", bytes)) end

  return {encode = encode, decode = decode}
end
