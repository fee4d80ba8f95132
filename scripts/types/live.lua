---@meta
-- Working live

---Calls a function once, and across reloads returns its buffers, images or plain data as last changed. They are made anew
---when anything that the function used changes: its code, variables, buffers, kernels, files or parameters.
---@generic T
---@param name string
---@param fn fun(): T
---@return T
function vk.keep(name, fn) end

---Calls a function for each frame until it returns false, `--frames` or Ctrl-C. Reloads happen between frames.
---@param fn fun(frame: integer, elapsed: number): boolean? both count from 0, and go on across reloads
---@param opts? {fps?: number}
function vk.loop(fn, opts) end
