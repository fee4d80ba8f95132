---@meta
-- The library

---@class vk.OutOption
---@field out? vk.Buffer|vk.Image the buffer to fill and return, in place of a new one

---@class vk.ResultOptions: vk.OutOption
---@field type? vk.TypeName of the result

---@class vk.MapOptions: vk.ResultOptions
---@field name? string what the profile calls it

---Computes a GLSL expression at every position, as one kernel.
---@param expression string it sees each of `args` by name, and the position `i`
---@param args? table<string, vk.Buffer|vk.Image|number|boolean>
---@param opts? vk.MapOptions
---@return vk.Buffer
function vk.map(expression, args, opts) end

---Returns a function that runs `fn`, gathers its library calls, and issues them as the fewest kernels.
---@generic F: function
---@param fn F
---@return F
function vk.fuse(fn) end

---Calls a function as a fused one, and returns the GLSL of the kernels that it ran.
---@param fn function
---@param ... any its arguments
---@return string
function vk.explain(fn, ...) end

---@class vk.ReduceOptions: vk.ResultOptions
---@field axis? integer|integer[] those to reduce, from 0, or from -1 at the end; by default all
---@field keepdims? boolean leaves each of them in the shape, with a size of 1

---Reduces a buffer to one element, or along some axes.
---@param buffer vk.Buffer|vk.Image
---@param operation "sum"|"prod"|"mean"|"var"|"min"|"max"|"argmin"|"argmax"|"any"|"all"|{op: string, identity: number|string}
---@param opts? vk.ReduceOptions
---@return vk.Buffer
function vk.reduce(buffer, operation, opts) end

---@class vk.ScanOptions: vk.ResultOptions
---@field axis? integer the one to sum along; by default the buffer is taken flat
---@field exclusive? boolean leaves each element out of its own sum

---Returns the running sums.
---@param buffer vk.Buffer|vk.Image
---@param opts? vk.ScanOptions
---@return vk.Buffer
function vk.scan(buffer, opts) end

---@class vk.FFTOptions: vk.ResultOptions
---@field axes? integer|integer[] by default the last; a complex buffer's last dimension of 2 is not counted
---@field inverse? boolean
---@field real? boolean the input is real, or with `inverse` the result; the other side is half of the spectrum
---@field length? integer|integer[] cuts the last of the axes short, or extends them with zeros
---@field norm? "backward"|"ortho"|"forward" which direction is divided by the number of points

---Returns the discrete Fourier transform, of any length. Complex numbers are a last dimension of 2.
---@param buffer vk.Buffer|vk.Image
---@param opts? vk.FFTOptions
---@return vk.Buffer
function vk.fft(buffer, opts) end

---Counts the elements in equal parts of a range.
---@param buffer vk.Buffer|vk.Image
---@param bins integer
---@param lo number
---@param hi number
---@param opts? vk.OutOption
---@return vk.Buffer
function vk.histogram(buffer, bins, lo, hi, opts) end

---@class vk.SortOptions: vk.OutOption
---@field axis? integer the one to sort along; by default the keys are taken flat
---@field bits? integer says that the keys are integers from 0 to below 2^bits
---@field descending? boolean
---@field values? vk.Buffer an element or a row for each key
---@field out_values? vk.Buffer where the values go

---Sorts keys. Equal ones keep their order.
---@param keys vk.Buffer
---@param opts? vk.SortOptions
---@return vk.Buffer # the keys
---@return vk.Buffer # the values, where there are any
function vk.sort(keys, opts) end

---@class vk.AxisOption
---@field axis? integer from 0, or from -1 at the end

---Returns the `k` greatest elements along an axis, by default the last.
---@param buffer vk.Buffer|vk.Image
---@param k integer
---@param opts? vk.AxisOption
---@return vk.Buffer # the elements, greatest first
---@return vk.Buffer # their positions
function vk.topk(buffer, k, opts) end

---@class vk.AxisOptions: vk.AxisOption, vk.OutOption

---Returns the elements at some positions along an axis. Without one, the buffer is taken flat.
---@param buffer vk.Buffer|vk.Image
---@param indices vk.Buffer integers, which may count from -1 at the end
---@param opts? vk.AxisOptions
---@return vk.Buffer
function vk.take(buffer, indices, opts) end

---@class vk.PutOptions: vk.AxisOption
---@field op? "set"|"add"|"min"|"max"

---Changes the elements that `vk.take` would return.
---@param buffer vk.Buffer|vk.Image
---@param indices vk.Buffer
---@param values vk.Buffer|number
---@param opts? vk.PutOptions
---@return vk.Buffer # the buffer
function vk.put(buffer, indices, values, opts) end

---Joins buffers along an axis, by default the first.
---@param buffers vk.Buffer[]
---@param opts? vk.AxisOptions
---@return vk.Buffer
function vk.concat(buffers, opts) end

---@class vk.FilterOptions: vk.OutOption
---@field args? table<string, vk.Buffer|number|boolean> what else the expression sees
---@field count? vk.Buffer one `u32` that takes the count, so that the call need not wait

---Returns the elements for which a GLSL expression holds, in order. It waits for their count.
---@param buffer vk.Buffer|vk.Image
---@param expression string it sees the element `x` and its position `i`
---@param opts? vk.FilterOptions
---@return vk.Buffer
function vk.filter(buffer, expression, opts) end

---Returns the transpose of a matrix.
---@param a vk.Buffer
---@param opts? vk.OutOption
---@return vk.Buffer
function vk.transpose(a, opts) end

---Multiplies matrices, batches of them, or vectors.
---@param a vk.Buffer `{..., m, k}` or `{k}`
---@param b vk.Buffer `{..., k, n}` or `{k}`
---@param opts? vk.ResultOptions
---@return vk.Buffer
function vk.matmul(a, b, opts) end

---Returns 0, 1, ... `count` - 1.
---@param type vk.TypeName
---@param count integer
---@param opts? vk.OutOption
---@return vk.Buffer
function vk.range(type, count, opts) end

---@class vk.RandomOptions: vk.OutOption
---@field seed? integer|string one seed gives the same bits on every device
---@field stream? integer one of 2^32 independent series for the seed
---@field dist? "uniform"|"normal"

---Returns random numbers: floats from 0 to below 1, or integers over their whole range.
---@param type vk.TypeName
---@param dims vk.Dims
---@param opts? vk.RandomOptions
---@return vk.Buffer
function vk.random(type, dims, opts) end

---Tells which of the module's objects a value is, for a library's own checks.
---@param value any
---@return string? # such as "buffer", "kernel" or "command_buffer"; nil for any other value
function vk.kind(value) end

---Raises the module's usual error where a table of options has a key that is not among the names.
---@param opts table?
---@param names string[]
function vk.check_options(opts, names) end

---Returns an opaque string that is the same for arguments that are alike, as a key for a library's own caches. Buffers
---are alike by device, type and shape, and tables, two deep, by their entries, in which any two numbers are alike.
---@param ... any
---@return string
function vk.signature(...) end
