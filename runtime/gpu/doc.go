// Package gpu is a Vulkan compute runtime: devices, buffers, images, kernels, streams, command buffers, events and
// semaphores.
//
// Work runs asynchronously, yet results are as if each call had finished before the next began: the runtime finds
// the barriers, and the waits between queues, from the byte ranges that commands touch. Calls that wait take a
// context. Nothing has to be freed; [Device.Close] releases everything. All methods are safe for concurrent use.
//
// Commands go to a [Recorder], which is a [Stream] or a [CommandBuffer]. Kernels are made from SPIR-V, which
// package shader compiles from GLSL, HLSL, Slang or WGSL.
package gpu

// Inside, a command is checked and captured as an op (binder.go, op.go), lowered to Vulkan commands (lower.go), and given
// to a queue (schedule.go). "mu" in a comment is the device's lock. docs/architecture.md defines the other words.
