-- Prints the processor time that each shader takes to load; the arguments are absolute paths. Run it with and without a check,
-- each time with vkscript's and the driver's caches empty, and compare.
vk.glsl "shared uint n; void main() { n = 1; }" -- so that the first shader does not pay for starting the driver
for _, path in ipairs(arg) do
  collectgarbage()
  local start = os.clock()
  local loads, problem = pcall(vk.kernel, path)
  local time = string.format("%.2f ms", 1000 * (os.clock() - start))
  print(path:match "[^/]*$", loads and time or problem:match "[^\n]*")
end
