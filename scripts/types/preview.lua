---@meta
-- The preview

---@class vk.ShowOptions
---@field name? string a picture replaces the last of its name; by default the value's own name, else one for the calling line
---@field as? "image"|"heatmap"|"plot"|"scatter" by default the shape decides
---@field channel? integer|"r"|"g"|"b"|"a" the only one to draw, or the one that colours a scatter plot; numbers count from 0
---@field range? number[] the two ends of the scale
---@field labels? string[] a name for each channel

---Shows an image, a heat map of a two-dimensional buffer or a plot of a flat one in the preview. It costs nothing without.
---@param value vk.Image|vk.Buffer
---@param opts? vk.ShowOptions
function vk.show(value, opts) end

---@class vk.ParamOptions
---@field min? number
---@field max? number with `min`, it makes the control a slider
---@field step? number
---@field color? boolean a list of three or four numbers gets a colour picker
---@field choices? (string|number|boolean)[] all the values that it may have

---Returns a parameter's current value: from the preview's control, else `--set`, else the default.
---@generic T: number|boolean|string|number[]
---@param name string
---@param default T a list has 2 to 4 numbers
---@param opts? vk.ParamOptions
---@return T
function vk.param(name, default, opts) end

---@class vk.Pointer
---@field x number
---@field y number
---@field down boolean
---@field pressed boolean this is the first frame of the press
---@field start_x number where the latest press began
---@field start_y number

---Returns the pointer over a picture of the preview, in its texels from the top left. With no browser it is zeros and false.
---@param name? string the picture's; by default the first picture
---@return vk.Pointer
function vk.pointer(name) end

---Tells whether a key is down over a picture of the preview.
---@param name string such as "a", "1", "space" or "left"
---@return boolean
function vk.key(name) end

---Begins a `.gif`, or through ffmpeg an `.mp4` or a `.webm`. An older file stays until the new one is closed.
---@param path string against the working directory
---@param opts? {fps?: number} 30 by default, and at most 50 for a GIF
---@return vk.Video
function vk.video(path, opts) end

---A video that is being written.
---@class vk.Video
local Video = {}

---Waits for a picture, and appends it without its alpha. All have one size.
---@param frame vk.Image|vk.Buffer whatever a `.png` can hold
---@return vk.Video # the video
function Video:add(frame) end

---Completes the file. The end of the script does so too.
function Video:close() end
