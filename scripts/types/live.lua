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

---Returns a parameter's current value: from the preview's control, else `--set`, else the default.
---@generic T: number|boolean|string
---@param name string
---@param default T
---@param opts? {min?: number, max?: number, step?: number}
---@return T
function vk.param(name, default, opts) end

---@class vk.ShowOptions
---@field name? string a picture replaces the last of its name; by default the value's own name, else one for the calling line
---@field channel? integer|"r"|"g"|"b"|"a" the only one to draw; numbers count from 0
---@field range? number[] the two ends of the scale

---Shows an image, a heat map of a two-dimensional buffer or a plot of a flat one in the preview. It costs nothing without.
---@param value vk.Image|vk.Buffer
---@param opts? vk.ShowOptions
function vk.show(value, opts) end
