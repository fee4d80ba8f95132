-- Makes the weights of a decoder that has learned nothing, for trying it out with no download.

---@param config table as in config.json
---@param draw fun(shape: integer[], low: number, high: number): vk.Buffer returns numbers that are spread over a range
---@return table<string, vk.Buffer>
return function(config, draw)
  local width, inner = config.hidden_size, config.intermediate_size
  local shared = width / config.num_attention_heads * config.num_key_value_heads
  local weights = {}
  local function matrix(name, rows, columns)
    local reach = 1 / math.sqrt(columns)
    weights[name .. ".weight"] = draw({rows, columns}, -reach, reach)
  end
  local function gains(name) weights[name .. ".weight"] = draw({width}, 0.5, 1.5) end

  matrix("model.embed_tokens", config.vocab_size, width)
  gains("model.norm")
  for layer = 0, config.num_hidden_layers - 1 do
    local name = "model.layers." .. layer
    gains(name .. ".input_layernorm")
    matrix(name .. ".self_attn.q_proj", width, width)
    matrix(name .. ".self_attn.k_proj", shared, width)
    matrix(name .. ".self_attn.v_proj", shared, width)
    matrix(name .. ".self_attn.o_proj", width, width)
    gains(name .. ".post_attention_layernorm")
    matrix(name .. ".mlp.gate_proj", inner, width)
    matrix(name .. ".mlp.up_proj", inner, width)
    matrix(name .. ".mlp.down_proj", width, inner)
  end
  return weights
end
