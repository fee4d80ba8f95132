-- Slang: a module, a parameter block, entry-point parameters and automatic differentiation. Needs `make compilers`.
local fit = vk.kernel "fit.slang"

local spacing, values = 0.25, {}
for s = 0, 15 do values[s + 1] = 2 * math.exp(-1.5 * s * spacing) + 0.5 end
local samples = {values = vk.array("f32", values), spacing = spacing}

local weights = vk.array(fit:type "weights", {{1, 1, 0}, {3, 0.5, 1}, {0.5, 3, 0}})
for _ = 1, 10 do fit(#weights, {samples = samples, weights = weights, rate = 0.8, steps = 300}) end

for _, w in ipairs(weights:read()) do
  vk.assert_close(w, {2, 1.5, 0.5}, {atol = 0.01})
  print(("%.2f * exp(-%.2f t) + %.2f"):format(unpack(w)))
end
