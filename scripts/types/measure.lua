---@meta
-- Measuring and testing

---Reads a monotonic clock.
---@return number # seconds since the process started
function vk.now() end

---@class vk.BenchOptions
---@field bytes? number that one run reads and writes
---@field flops? number the operations of one run
---@field cold? boolean evicts the device's caches before each run

---Times are seconds on the device. `print` shows it as one line, with GB/s and FLOP/s.
---@class vk.BenchResult
---@field median number
---@field min number
---@field max number
---@field spread number the range of the middle half of the runs, over the median
---@field runs integer
---@field bytes_per_second? number
---@field flops_per_second? number

---Records a function's commands once and replays them, so its outputs change many times.
---@param fn fun(cmd: vk.CommandBuffer)
---@param opts? vk.BenchOptions
---@return vk.BenchResult
function vk.bench(fn, opts) end

---Each list gives the values to try for one of a kernel's options.
---@class vk.TuneSpace
---@field constants? table<string|integer, (number|boolean|string)[]>
---@field defines? table<string, (string|number|boolean)[]>
---@field local_size? vk.Dims[]
---@field subgroup_size? integer[]

---@class vk.TuneOptions
---@field check? fun(variant: vk.Kernel, opts: vk.KernelOptions): any must return true for a variant to be picked
---@field key? string|number whatever else the best choice depends on

---@class vk.TuneResult
---@field opts vk.KernelOptions the variant's, as for `kernel:with`
---@field median? number seconds, for a variant that ran and passed
---@field problem? string why another is out
---@field registers? integer of each thread; this and the next two only where the driver reports them
---@field spill_bytes? integer of each thread
---@field shared_bytes? integer of each group

---Times every combination of options, and returns the fastest variant that passes its check. The choice is remembered.
---@param kernel vk.Kernel
---@param space vk.TuneSpace
---@param fn fun(variant: vk.Kernel, opts: vk.KernelOptions) the work to time, as for `vk.bench`
---@param opts? vk.TuneOptions
---@return vk.Kernel
---@return vk.TuneResult[] # all the variants, best first
function vk.tune(kernel, space, fn, opts) end

---@class vk.TraceOptions
---@field thread? vk.Dims its `gl_GlobalInvocationID`, from 0; by default the first
---@field writer_of? vk.Buffer|vk.Image with `at`, picks the thread that last writes there
---@field at? vk.Dims an element's position, or a texel's `{x, y, z}`

---@class vk.TraceStep
---@field file string
---@field line integer
---@field name? string of an assignment, with the values of its indices
---@field value any nil for one of more than 64 numbers
---@field after? integer of a branch: how many assignments came before it

---A thread's assignments, in order. `print` shows them and its branches beside the source.
---@class vk.Trace
---@field [integer] vk.TraceStep
---@field branches vk.TraceStep[]
---@field thread integer[]
---@field dropped integer the steps past the limit of 100,000

---Runs a dispatch, waits for it, and returns what one of its threads did.
---@param kernel vk.Kernel
---@param size vk.Size
---@param args? table
---@param opts? vk.TraceOptions
---@return vk.Trace? # nil where no thread writes to `writer_of` there
function vk.trace(kernel, size, args, opts) end

---Captures a function's work in RenderDoc, which must have launched the program.
---@param fn fun()
---@return string # the path of the capture
function vk.capture(fn) end

---Runs a test at once, and waits for its work on the device. It fails by raising an error.
---@param name string
---@param fn fun()
function vk.test(name, fn) end

---Raises an error unless every number is within `atol + rtol * |want|` of the wanted one. NaN is close to nothing.
---@param got any a buffer, an image, a number, or tables of numbers
---@param want any likewise; one number stands for every position
---@param opts? {rtol?: number, atol?: number} the defaults go by type
---@return true
function vk.assert_close(got, want, opts) end

---Raises an error unless a function, or the work that it starts, raises one.
---@param fn fun(): any
---@param pattern? string text that the message must contain, or a Lua pattern that it must match
---@return string # the message
function vk.assert_error(fn, pattern) end
