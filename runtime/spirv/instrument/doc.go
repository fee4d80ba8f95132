// Package instrument rewrites a shader so that it can print, check what it does, be traced, and run in parts.
//
// The rewriter (rewriter.go) copies the instructions of one entry point, and adds code around them:
//
//   - bounds.go and guard.go test each index, and keep an access that is out of range from doing harm.
//   - An observer (observers.go) adds code before and after each instruction. The checks for races (race_shared.go and
//     race_buffers.go, on shadow.go), the check for NaNs, the trace and the search for a writer are observers.
//   - phases.go and ranges.go, on flow.go, prove some of those checks needless.
//   - printf.go, split.go and loops.go replace prints, shift the ids of a split dispatch, and watch lavapipe's loops.
//     lavapipe.go works around more of its faults.
//
// The shader gets its parameters, and leaves its report, in buffers that channel.go adds and report.go lays out. A
// thread reports only numbers. The words of each message stay on the host, in the [Shader].
//
// Most methods here write SPIR-V: they take ids of values, add instructions, and return the id of the result.
package instrument
