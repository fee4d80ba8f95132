-- Continues a text with a language model. The folder has a model's config.json, model.safetensors and tokenizer.json,
-- such as those of HuggingFaceTB/SmolLM2-135M-Instruct. With no folder, a tiny untrained model babbles letters.
-- Usage: vkscript main.lua [FOLDER [TEXT [NEW_TOKENS]]]
local llama = require "llama"

local function load(folder)
  local config = vk.load(folder .. "/config.json")
  assert(config.model_type == "llama", 'the config.json must have the model_type "llama"')
  for name, value in pairs(config) do
    if value == vk.null then config[name] = nil end
  end
  return config, vk.load(folder .. "/model.safetensors"), require "tokenizer"(folder .. "/tokenizer.json")
end

local function make_up()
  local config = {
    vocab_size = 26, hidden_size = 32, intermediate_size = 64, num_hidden_layers = 2,
    num_attention_heads = 4, num_key_value_heads = 2, rms_norm_eps = 1e-5,
  }
  local weights = require "untrained"(config, function(shape, low, high) return low + (high - low) * vk.random("f32", shape) end)
  return config, weights, {encode = function() return {0} end, decode = function(token) return string.char(97 + token) end}
end

local config, weights, tokenizer = (arg[1] and load or make_up)(arg[1])
local prompt = tokenizer.encode(arg[2] or "Once upon a time")
local length = #prompt + tonumber(arg[3] or 40)
local decoder = llama.decoder(config, weights, {context = length, top_k = 20, temperature = 0.7, seed = 1})
decoder.start(vk.array("i32", prompt))
local step = vk.command_buffer():record(vk.fuse(decoder.step))

local start, count = vk.now(), 0
repeat
  local token = decoder.tokens:get(count)
  io.write(tokenizer.decode(token))
  io.flush()
  step:submit()
  count = count + 1
until count == length or count > #prompt and token == config.eos_token_id
print(string.format("\n%d tokens, %.1f a second", count, count / (vk.now() - start)))
