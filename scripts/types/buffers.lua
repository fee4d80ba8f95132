---@meta
-- Buffers and types

---`raw` is bytes, which bind to anything. GLSL's vectors, such as `vec3` and `u8vec4`, are laid out as in a shader's array.
---@alias vk.TypeName "i8"|"u8"|"i16"|"u16"|"i32"|"u32"|"i64"|"u64"|"f16"|"bf16"|"f32"|"f64"|"raw"|string

---A count, or a list of them.
---@alias vk.Dims integer|integer[]

---@class vk.BufferOptions
---@field name? string what messages and debuggers call it
---@field memory? "device"|"upload"|"readback" fastest for kernels (default), for the host to write, or for it to read

---Makes a zero-filled, row-major buffer.
---@param type vk.TypeName|vk.Type
---@param count vk.Dims elements, which may be 0, or dimensions. For a whole block, the length of its trailing array
---@param opts? vk.BufferOptions
---@return vk.Buffer
function vk.buffer(type, count, opts) end

---Makes a buffer from values.
---@param type vk.TypeName|vk.Type
---@param values table|string a list, nested lists that give the shape, or bytes
---@param opts? vk.BufferOptions
---@return vk.Buffer
function vk.array(type, values, opts) end

---Makes a temporary buffer. Its contents are unknown at first, and `free` recycles it at once, also while a command
---buffer that uses it is being recorded.
---@param type vk.TypeName|vk.Type
---@param count vk.Dims
---@param opts? vk.BufferOptions
---@return vk.Buffer
function vk.scratch(type, count, opts) end

---Typed memory on a device, or a slice or view of it. `#buf` is the number of elements, and `print(buf)` shows both ends.
---An element is a number, a list for a vector, a list of columns for a matrix, or a table by field name for a struct.
---A 64-bit integer that a Lua number cannot hold is a decimal string.
---@class vk.Buffer
---@operator len: integer
---@operator add(vk.Buffer|vk.Image|number): vk.Buffer
---@operator sub(vk.Buffer|vk.Image|number): vk.Buffer
---@operator mul(vk.Buffer|vk.Image|number): vk.Buffer
---@operator div(vk.Buffer|vk.Image|number): vk.Buffer
---@operator mod(vk.Buffer|vk.Image|number): vk.Buffer
---@operator pow(vk.Buffer|vk.Image|number): vk.Buffer
---@operator unm: vk.Buffer
---@field type vk.TypeName|vk.Type of the elements; a plain number type is its name
---@field shape integer[] outermost first
---@field size integer bytes
---@field name? string
---@field memory "device"|"upload"|"readback"
---@field device vk.Device
local Buffer = {}

---Waits for the contents, and returns them as a flat list. A buffer of a whole block gives one table.
---@param offset? integer from 0
---@param count? integer
---@return table
function Buffer:read(offset, count) end

---Waits for the contents, and returns their bytes.
---@return string
function Buffer:bytes() end

---Waits for one element.
---@param offset integer from 0
---@return any
function Buffer:get(offset) end

---Writes one element, without waiting.
---@param offset integer from 0
---@param value any
---@return vk.Buffer # the buffer
function Buffer:set(offset, value) end

---Writes elements, which it takes at the call.
---@param values table|string a list, nested lists or bytes
---@param offset? integer from 0
---@return vk.Buffer # the buffer
function Buffer:write(values, offset) end

---Sets every element.
---@param value any
---@return vk.Buffer # the buffer
function Buffer:fill(value) end

---Copies in a buffer or an image of the same size, which may overlap this one or be on another device.
---@param source vk.Buffer|vk.Image
---@return vk.Buffer # the buffer
function Buffer:copy(source) end

---Returns a new buffer with the same type, shape and contents.
---@return vk.Buffer
function Buffer:clone() end

---Returns a one-dimensional buffer that shares some of the elements.
---@param offset integer from 0
---@param count? integer by default, up to the end
---@return vk.Buffer
function Buffer:slice(offset, count) end

---Returns a buffer that shows the same bytes as another type or shape.
---@param type vk.TypeName|vk.Type
---@param dims? vk.Dims by default the same shape if the number of elements stays, else flat
---@return vk.Buffer
function Buffer:view(type, dims) end

---Returns the same elements in another shape: a view where the strides allow, and else a copy.
---@param dims vk.Dims one of them may be -1, for what the others leave
---@return vk.Buffer
function Buffer:reshape(dims) end

---Returns a view with the axes in another order.
---@param axes? integer[] from 0; by default they are reversed
---@return vk.Buffer
function Buffer:permute(axes) end

---Returns a view of some positions along one axis.
---@param axis integer from 0, or from -1 at the end
---@param start integer from 0
---@param count integer
---@param step? integer 1 by default; it may be negative
---@return vk.Buffer
function Buffer:narrow(axis, start, count, step) end

---Returns a copy in another type. Integers wrap around, and a float that becomes one is cut towards zero.
---@param type vk.TypeName|vk.Type
---@return vk.Buffer
function Buffer:cast(type) end

---Returns a view of one member of every struct, or of a whole block. The members of a vector are `x`, `y`, `z` and `w`.
---@param name string
---@return vk.Buffer
function Buffer:field(name) end

---Names the format in which a kernel's texel buffer reads the bytes.
---@param format vk.ImageFormat
---@return vk.Texels
function Buffer:texels(format) end

---Tells whether two buffers share memory.
---@param other vk.Buffer
---@return boolean # whether they share any bytes
---@return boolean # whether they cover exactly the same ones
function Buffer:overlaps(other) end

---Releases the memory early, with every slice and view of it. It is safe while work is in flight; later use is an error.
function Buffer:free() end

---Waits for the sum of the elements.
---@return number
function Buffer:sum() end

---Waits for the mean of the elements.
---@return number
function Buffer:mean() end

---Waits for the least element.
---@return number
function Buffer:min() end

---Waits for the greatest element.
---@return number
function Buffer:max() end

---Returns the type object for a name, or a type object as it is. A name equals no object, so compare as in
---`vk.type(buf.type) == kernel:type "x"`.
---@param type vk.TypeName|vk.Type
---@return vk.Type
function vk.type(type) end

---A type with its layout in memory. Types with equal layouts are equal, and interchangeable.
---@class vk.Type
---@field name string
---@field size integer bytes, with padding
---@field fields {name: string, offset: integer, type: vk.Type}[] of a struct
