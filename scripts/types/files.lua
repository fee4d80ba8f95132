---@meta
-- Files

---@class vk.ReadOptions
---@field as? string the format, where the extension does not say it
---@field type? vk.TypeName|vk.Type converts the numbers; for `.bin`, the type of its bytes
---@field shape? vk.Dims other dimensions for the same elements
---@field offset? integer the first element of a part, from 0
---@field count? integer the elements of a part
---@field names? string|string[] the arrays to take from a file of several
---@field format? vk.ImageFormat of a picture
---@field channels? string|string[] OpenEXR: up to four to load
---@field page? integer TIFF: which of several, from 1
---@field columns? string|integer|(string|integer)[] CSV: names, or positions from 1
---@field header? integer|boolean CSV: the line that names the columns
---@field skip? integer CSV: lines to leave out at the top
---@field footer? integer CSV: lines to leave out at the end
---@field separator? string CSV
---@field decimal? string CSV
---@field empty_rows? "skip"|"nan" CSV: what a row of empty cells is

---@class vk.LoadOptions: vk.ReadOptions, vk.BufferOptions
---@field out? vk.Buffer|vk.Image what to load into

---Loads a file by its extension.
---@param path string against the working directory; `"-"` is standard input
---@param opts? vk.LoadOptions
---@return any # a buffer (`.npy`, `.csv`, `.bin`), a table of them (`.npz`, `.safetensors`, `.gguf`), an image, or `.json` data
function vk.load(path, opts) end

---Reads a file's types and shapes alone. It needs no device.
---@param path string
---@param opts? vk.ReadOptions
---@return table # `{type, shape, count, size}`, a table of those by name, or `{format, width, height, size}`
function vk.peek(path, opts) end

---Returns what a file of several arrays says about itself, as plain data. It needs no device.
---@param path string
---@param opts? {as: string?}
---@return table
function vk.metadata(path, opts) end

---@class vk.SaveOptions
---@field as? string the format, where the extension does not say it
---@field columns? string[] CSV: the names for a header
---@field compress? boolean `.npz`
---@field complex? boolean `.npy`, `.npz`, `.safetensors`: a last dimension of 2 is written as complex numbers
---@field metadata? table<string, string> `.safetensors`
---@field bits? 8|16 `.png` and `.tif`, from floats
---@field quality? integer `.jpg`, 1 to 100

---Waits for a value, and saves it by the path's extension. A failure leaves an older file as it was.
---@param path string `"-"` is standard output
---@param value any a buffer, an image, a table of those by name, or plain data for `.json`
---@param opts? vk.SaveOptions
function vk.save(path, value, opts) end

---Returns a path beside the calling Lua file.
---@param name string
---@return string
function vk.path(name) end
