---@meta vk
-- Devices
--
-- The files of this folder describe the vk module to editors, to help() and to docs/reference.md.
-- The comment at the top of each is its title in the last two.

---Vulkan compute for Lua. It is a global, and also `require "vk"`.
---@class vk
---@field null userdata JSON's `null`, in what `vk.load` returns and `vk.save` takes
---@field job vk.Job this process's place under mpirun, Slurm or an indexed Kubernetes job
vk = {}

---@class vk.Job
---@field rank integer from 0; 0 outside a job
---@field count integer 1 outside a job
---@field local_rank integer among the processes on this host

---A list of names that is also a set of them: `names[1]` and `names.VK_KHR_x` both work.
---@alias vk.Names table<integer|string, string|boolean>

---@class vk.Instance
---@field version string of the loader
---@field layers vk.Names the installed layers
---@field extensions vk.Names the instance extensions on offer

---Describes the Vulkan loader.
---@return vk.Instance
function vk.instance() end

---Describes every device that can compute, best first, without opening one.
---@return vk.DeviceInfo[]
function vk.devices() end

---Returns the current device, which is opened at its first use.
---@return vk.Device
function vk.device() end

---@class vk.OpenOptions
---@field extensions? string[] an error where one is missing
---@field features? string[] likewise. Numeric, storage and subgroup features are on without being asked for
---@field optional_extensions? string[] those that are missing go to the device's `missing_optional`
---@field optional_features? string[] likewise

---Opens one more device. It becomes the current one only through `vk.use`.
---It is closed once the script has dropped it and all its objects.
---@param choice? integer|string|vk.DeviceInfo an index from 0, part of a name, a type such as "cpu", or an item of `vk.devices()`
---@param opts? vk.OpenOptions
---@return vk.Device
function vk.open(choice, opts) end

---Makes a device the current one.
---@param device vk.Device
---@return vk.Device
function vk.use(device) end

---Waits for all work on the current device.
---@param timeout? number seconds
---@return boolean # false if the time ran out
function vk.sync(timeout) end

---Finishes pending work, and gives the memory that no live buffer or image needs back to the driver.
function vk.trim() end

---@class vk.Stats
---@field dispatches integer
---@field barriers integer
---@field submits integer
---@field compiles integer of shaders that were not in the cache
---@field live_buffers integer and images; a dropped one counts until the next collection
---@field used_bytes integer by those
---@field reserved_bytes integer taken from the driver
---@field uploaded_bytes integer from the host
---@field downloaded_bytes integer to the host

---Counts the current device's work since it was opened, and its memory now.
---@return vk.Stats
function vk.stats() end

---@class vk.Subgroup
---@field size integer
---@field min_size integer
---@field max_size integer
---@field max_count integer The most in a group of a kernel that gives `subgroup_size`.
---@field operations vk.Names

---@class vk.MemoryInfo
---@field unified boolean whether the host reaches all of it without a copy
---@field heaps {size: integer, budget: integer, usage: integer, device_local: boolean}[]
---@field types table[] each with `heap`, `device_local`, `host_visible`, `host_coherent` and `host_cached`

---What a device is and can do. `vkscript info --json` prints all of it.
---@class vk.DeviceInfo
---@field index integer from 0, best first
---@field name string
---@field type "discrete"|"integrated"|"virtual"|"cpu"|"other"
---@field vendor string
---@field vendor_id integer
---@field device_id integer
---@field driver string
---@field driver_version string
---@field api_version string
---@field spirv_version string the highest that kernels may use
---@field limits table<string, any> by Vulkan's names in snake_case, such as `max_buffer_size`; an unknown name is an error
---@field features table<string, boolean> likewise, such as `shader_float16`; of an open device, true for the enabled ones
---@field subgroup vk.Subgroup
---@field cooperative_matrices table[] each with `m`, `n`, `k`, the types `a`, `b`, `c` and `result`, and `scope`
---@field memory vk.MemoryInfo
---@field queues table[] the families, each with `count`, `compute`, `transfer`, `graphics` and `timestamp_bits`
---@field extensions vk.Names
---@field missing_optional vk.Names the optional extensions and features that `vk.open` did not find

---An open device. Each method that the module has as a function too does the same on this device.
---@class vk.Device: vk.DeviceInfo
---@field buffer fun(self: vk.Device, type: vk.TypeName|vk.Type, count: vk.Dims, opts?: vk.BufferOptions): vk.Buffer
---@field scratch fun(self: vk.Device, type: vk.TypeName|vk.Type, count: vk.Dims, opts?: vk.BufferOptions): vk.Buffer
---@field array fun(self: vk.Device, type: vk.TypeName|vk.Type, values: table|string, opts?: vk.BufferOptions): vk.Buffer
---@field range fun(self: vk.Device, type: vk.TypeName, count: integer, opts?: vk.OutOption): vk.Buffer
---@field random fun(self: vk.Device, type: vk.TypeName, dims: vk.Dims, opts?: vk.RandomOptions): vk.Buffer
---@field image fun(self: vk.Device, format: vk.ImageFormat, size: vk.Dims, opts?: vk.ImageOptions): vk.Image
---@field load fun(self: vk.Device, path: string, opts?: vk.LoadOptions): any
---@field kernel fun(self: vk.Device, path: string, opts?: vk.KernelOptions): vk.Kernel
---@field glsl fun(self: vk.Device, source: string, opts?: vk.KernelOptions): vk.Kernel
---@field recorder fun(self: vk.Device): vk.Stream|vk.CommandBuffer
---@field stream fun(self: vk.Device, opts?: {kind?: vk.QueueKind}): vk.Stream
---@field command_buffer fun(self: vk.Device, opts?: vk.CommandBufferOptions): vk.CommandBuffer
---@field event fun(self: vk.Device): vk.Event
---@field semaphore fun(self: vk.Device, initial?: integer): vk.Semaphore
---@field sync fun(self: vk.Device, timeout?: number): boolean
---@field trim fun(self: vk.Device)
---@field stats fun(self: vk.Device): vk.Stats
---@field bench fun(self: vk.Device, fn: fun(cmd: vk.CommandBuffer), opts?: vk.BenchOptions): vk.BenchResult
---@field capture fun(self: vk.Device, fn: fun()): string
local Device = {}

---Finishes pending work and releases everything that was made on the device.
function Device:close() end

return vk
