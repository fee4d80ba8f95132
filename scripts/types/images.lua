---@meta
-- Images

---GLSL's name: `r`, `rg` or `rgba`, then `8`, `16` or `32`, then `f`, `i`, `ui`, `_snorm`, or nothing for 0 to 1.
---There are also [sRGB and packed formats](images.md#formats).
---@alias vk.ImageFormat "rgba8"|"rgba16f"|"rgba32f"|"r8"|"r32f"|"r32ui"|"rgba8_srgb"|"r11f_g11f_b10f"|string

---@class vk.ImageOptions
---@field name? string what messages and debuggers call it
---@field mips? boolean|integer the number of mip levels, or true for all down to one texel
---@field layers? integer by default 1, or 6 for a cube
---@field cube? boolean each six layers are the faces of a cube

---Makes a zero-filled image. It binds to `image*`, and to `sampler*` clamped and, unless it holds integers, linear.
---@param format vk.ImageFormat
---@param size vk.Dims `{width}`, `{width, height}` or `{width, height, depth}`
---@param opts? vk.ImageOptions
---@return vk.Image
function vk.image(format, size, opts) end

---An image, or a view of some of its levels and layers. Its values are as shaders see them, so `rgba8` runs from 0 to 1.
---Its bytes are the stored texels of its first level, row by row and layer after layer.
---@class vk.Image
---@field format vk.ImageFormat
---@field channels integer
---@field width integer
---@field height integer
---@field depth integer
---@field levels integer
---@field layers integer
---@field cube boolean
---@field size integer bytes of the first level
---@field name? string
---@field device vk.Device
local Image = {}

---Waits for the contents, and returns every channel of every texel as a flat list.
---@return number[]
function Image:read() end

---Waits for the contents, and returns their bytes.
---@return string
function Image:bytes() end

---Replaces the first level.
---@param values table|string channels in a list or nested lists, or bytes
---@return vk.Image # the image
function Image:write(values) end

---Sets every texel of every level.
---@param value number|number[] for all channels, or for each
---@return vk.Image # the image
function Image:fill(value) end

---Copies in an image or a buffer of the same size. From an image it takes the levels that both have.
---@param source vk.Image|vk.Buffer
---@return vk.Image # the image
function Image:copy(source) end

---Returns a new image with the same format, size, levels, layers and contents.
---@return vk.Image
function Image:clone() end

---Returns a view of some mip levels.
---@param first integer from 0
---@param count? integer by default 1
---@return vk.Image
function Image:level(first, count) end

---Returns a view of some layers.
---@param first integer from 0
---@param count? integer by default 1
---@return vk.Image
function Image:layer(first, count) end

---Returns a view of an sRGB image's stored values, which a kernel can write.
---@param format "rgba8"|"rgba8_srgb"
---@return vk.Image
function Image:view(format) end

---Fills each level after the first by averaging the one before it.
---@return vk.Image # the image
function Image:generate_mips() end

---Returns a new image with the first level's contents at another size, in another format, or both.
---@param size? vk.Dims by default the same
---@param opts? {format?: vk.ImageFormat, filter?: vk.Filter}
---@return vk.Image
function Image:resize(size, opts) end

---Pairs the image with another sampler.
---@param sampler? vk.Sampler|vk.SamplerOptions
---@return vk.Sampled
function Image:sampled(sampler) end

---Releases the memory early, with every view of it. It is safe while work is in flight; later use is an error.
function Image:free() end

---The default is linear, except for integers.
---@alias vk.Filter "default"|"nearest"|"linear"

---What a sampler gives outside its image. The border is zero.
---@alias vk.Wrap "clamp"|"repeat"|"mirror"|"border"

---@class vk.SamplerOptions
---@field filter? vk.Filter
---@field mip_filter? vk.Filter between levels; by default as `filter`
---@field wrap? vk.Wrap|vk.Wrap[] for all axes, or by axis, with the last for the rest
---@field compare? "less"|"less_equal"|"greater"|"greater_equal"|"equal"|"not_equal"|"never"|"always" for shadow samplers

---Makes a sampler, for a shader's separate `sampler` or for `Image:sampled`. It serves on any device.
---@param opts? vk.SamplerOptions
---@return vk.Sampler
function vk.sampler(opts) end

---A way to read images.
---@class vk.Sampler

---A buffer with a format, to give to a kernel as a texel buffer.
---@class vk.Texels

---An image with a sampler, to give to a kernel.
---@class vk.Sampled
