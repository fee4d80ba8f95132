---@meta
-- Kernels

---@class vk.KernelOptions
---@field defines? table<string, string|number|boolean> macros. True is 1, false is undefined, 2.0 is an int and "2.0" a float
---@field constants? table<string|integer, number|boolean|string> specialization constants or WGSL's overrides, by name or id
---@field local_size? vk.Dims the size of a workgroup
---@field language? "glsl"|"hlsl"|"slang"|"wgsl" where the extension does not say it
---@field packing? "d3d" HLSL and Slang: lays buffers out as Direct3D does
---@field entry? string the entry point
---@field include? string|string[] more folders for `#include` and `import`, beside the Lua file
---@field subgroup_size? integer the size that subgroups must have
---@field untyped? boolean its blocks take buffers of any type, as if each were viewed as raw
---@field name? string what messages and profiles call the kernel

---Loads a [shader](shaders.md): GLSL (`.comp`, `.glsl`), `.hlsl`, `.slang`, `.wgsl` or `.spv`.
---The same source and options never compile twice.
---@param path string beside the Lua file that names it
---@param opts? vk.KernelOptions
---@return vk.Kernel
function vk.kernel(path, opts) end

---Compiles GLSL, or another `language`, from a string. `#version` may be left out, and errors give the line in the Lua file.
---@param source string
---@param opts? vk.KernelOptions
---@return vk.Kernel
function vk.glsl(source, opts) end

---Threads as `n` or `{x, y, z}`, rounded up to whole groups; or groups; or a buffer of three `u32` group counts.
---@alias vk.Size vk.Dims|{groups: vk.Dims}|{indirect: vk.Buffer}

---@class vk.Argument
---@field name string
---@field kind string "push constant", "uniform" for a member of a uniform block, or the kind of a binding
---@field type string
---@field set integer -1 for a push constant
---@field binding integer likewise
---@field offset integer of a member, in its block
---@field count integer of descriptors; 0 for any number
---@field access "read"|"write"|"read_write"
---@field used boolean an unused one may be left out

---A compute shader. `kernel(size, args)` dispatches it on the current recorder, with `args` by the shader's names.
---@class vk.Kernel
---@overload fun(size: vk.Size, args?: table)
---@field name string
---@field local_size integer[] `{x, y, z}`, as the shader sees it
---@field constants table<string|integer, any> the values of the specialization constants, by name, or by id without one
---@field args table<string, vk.Argument> by name
---@field device vk.Device
local Kernel = {}

---Returns a variant. Its defines, constants and include folders add to the kernel's own.
---@param opts vk.KernelOptions
---@return vk.Kernel
function Kernel:with(opts) end

---Returns the type for a buffer that binds to an argument: the element's where the block is one array, else the block's.
---@param name string|integer a name, a binding of set 0, or "set.binding"
---@return vk.Type
function Kernel:type(name) end
