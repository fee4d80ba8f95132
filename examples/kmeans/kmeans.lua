-- Lloyd's algorithm for k-means. Points and centres are matrices with a row for each.
local kmeans = {}

---Returns the position of the centre that is nearest to each point.
---@param points vk.Buffer
---@param centres vk.Buffer
---@return vk.Buffer
function kmeans.nearest(points, centres)
  -- |p - c|^2 is |p|^2 - 2 p.c + |c|^2, and the first term is the same for every centre.
  local scores = vk.reduce(centres ^ 2 / 2, "sum", {axis = 1}) - vk.matmul(points, centres:permute())
  return vk.reduce(scores, "argmin", {axis = 1})
end

---Moves each centre to the mean of the points that are nearest to it. One with no points stays.
---@param points vk.Buffer
---@param centres vk.Buffer
function kmeans.step(points, centres)
  local k, labels = centres.shape[1], kmeans.nearest(points, centres)
  local counts = vk.histogram(labels, k, 0, k):reshape{k, 1}
  local sums = vk.scratch(centres.type, centres.shape):fill(0)
  vk.put(sums, labels, points, {axis = 0, op = "add"})
  vk.map("count > 0 ? sum / count : centre", {sum = sums, count = counts, centre = centres}, {out = centres})
end

---Returns k of the points as first centres. Each is the farthest from those before it.
---@param points vk.Buffer
---@param k integer
---@return vk.Buffer
function kmeans.spread(points, k)
  local centres = vk.buffer(points.type, {k, points.shape[2]})
  local distances = vk.buffer(points.type, points.shape[1]):fill(math.huge)
  local choose = vk.fuse(function(centre)
    vk.take(points, vk.reduce(distances, "argmax"), {axis = 0, out = centre})
    vk.map("min(old, new)", {old = distances, new = vk.reduce((points - centre) ^ 2, "sum", {axis = 1})}, {out = distances})
  end)
  for row = 0, k - 1 do choose(centres:narrow(0, row, 1)) end
  return centres
end

return kmeans
