-- A decoder in the style of Llama, from the config.json and the weights of a Hugging Face model.
local llama = {}

local function softmax(x)
  local odds = vk.map("exp(x - top)", {x = x, top = vk.reduce(x, "max", {axis = -1, keepdims = true})})
  return odds / vk.reduce(odds, "sum", {axis = -1, keepdims = true})
end

-- Position turns each number in a head's first half with its twin in the second. These are the angles for each
-- position, signed for each half.
local function rotation_rates(config, head_size)
  local rope = config.rope_parameters or config.rope_scaling or {}
  assert((rope.rope_type or rope.type or "default") == "default", "this decoder has no scaled rotary positions")
  local theta = rope.rope_theta or config.rope_theta or 10000
  return vk.array("f32", {{-1}, {1}}) * theta ^ (vk.range("f32", head_size / 2) * (-2 / head_size))
end

local function rotate(x, angles)
  local halves = x:reshape{-1, 2, angles.shape[2]}
  return vk.map("x * cos(angle) + twin * sin(angle)", {x = halves, twin = halves:narrow(1, 1, 2, -1), angle = angles})
end

-- Picks one of the k likeliest tokens, by a draw from 0 to 1.
local function sample(logits, k, temperature, draw)
  local best, tokens = vk.topk(logits, k)
  local passed = vk.map("before <= draw", {before = vk.scan(softmax(best / temperature), {exclusive = true}), draw = draw})
  return vk.take(tokens, vk.reduce(passed, "sum", {type = "i32"}) - 1)
end

---Returns a decoder. `start` takes a prompt. Each `step` reads a token, adds the next to `tokens` once the prompt has
---run out, and returns its logits. All that changes is in buffers, so one recording of a step serves for every token.
---@param config table
---@param weights table<string, vk.Buffer>
---@param opts {context: integer, top_k: integer, temperature: number, seed: integer}
---@return {tokens: vk.Buffer, start: fun(prompt: vk.Buffer), step: fun(): vk.Buffer}
function llama.decoder(config, weights, opts)
  local head_size = config.head_dim or config.hidden_size / config.num_attention_heads
  local groups = config.num_key_value_heads or config.num_attention_heads -- of heads that share their keys and values
  local embeddings, rates = weights["model.embed_tokens.weight"], rotation_rates(config, head_size)
  local tokens, position = vk.buffer("i32", opts.context + 1), vk.buffer("i32", 1)
  local times, draws = vk.range("i32", opts.context), vk.random("f32", opts.context, {seed = opts.seed})
  local function new_cache() return vk.buffer(embeddings.type, {groups, opts.context, head_size}) end
  local caches = {}
  for layer = 1, config.num_hidden_layers do caches[layer] = {keys = new_cache(), values = new_cache()} end

  local function linear(name, x)
    local y, bias = vk.matmul(weights[name .. ".weight"], x), weights[name .. ".bias"]
    return bias and y + bias or y
  end

  local function normalize(name, x)
    return vk.map("x * inversesqrt(power + epsilon) * gain",
      {x = x, power = vk.reduce(x * x, "mean"), epsilon = config.rms_norm_eps, gain = weights[name .. ".weight"]})
  end

  local function remember(cache, x) vk.put(cache, position, x:reshape{groups, 1, head_size}:cast(cache.type), {axis = 1}) end

  local function attend(name, x, cache, angles)
    remember(cache.keys, rotate(linear(name .. ".k_proj", x), angles))
    remember(cache.values, linear(name .. ".v_proj", x))
    local queries = rotate(linear(name .. ".q_proj", x), angles):reshape{groups, -1, head_size}
    local scores = vk.map("time <= now ? score * scale : -1e30",
      {score = vk.matmul(queries, cache.keys:permute{0, 2, 1}), scale = head_size ^ -0.5, time = times, now = position})
    return linear(name .. ".o_proj", vk.matmul(softmax(scores), cache.values):reshape{-1})
  end

  local function feed_forward(name, x)
    local gate, up = linear(name .. ".gate_proj", x), linear(name .. ".up_proj", x)
    return linear(name .. ".down_proj", vk.map("gate / (1 + exp(-gate)) * up", {gate = gate, up = up}))
  end

  local function step()
    local x = vk.take(embeddings, vk.take(tokens, position), {axis = 0}):reshape{-1}:cast "f32"
    local angles = position * rates
    for layer, cache in ipairs(caches) do
      local name = "model.layers." .. layer - 1
      x = x + attend(name .. ".self_attn", normalize(name .. ".input_layernorm", x), cache, angles)
      x = x + feed_forward(name .. ".mlp", normalize(name .. ".post_attention_layernorm", x))
    end
    local logits = vk.matmul(weights["lm_head.weight"] or embeddings, normalize("model.norm", x))
    local guess = sample(logits, opts.top_k, opts.temperature, vk.take(draws, position))
    position:copy(position + 1)
    vk.put(tokens, position, vk.map("known < 0 ? int(guess) : known", {known = vk.take(tokens, position), guess = guess}))
    return logits
  end

  local function start(prompt)
    position:fill(0)
    tokens:fill(-1):slice(0, #prompt):copy(prompt)
  end

  return {tokens = tokens, start = start, step = step}
end

return llama
