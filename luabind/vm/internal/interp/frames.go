package interp

// Finding the user's code among the frames of a stack.

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// Where returns the file and line that the user's code has reached, skipping
// Go functions and library chunks; "" and 0 if none is running.
func Where(L *lua.LState) (file string, line int) {
	f := userFrame(L, gopher.StateOf(L).CurrentFrame)
	if f == nil {
		return "", 0
	}
	return f.Fn.Proto.SourceName, f.Line()
}

// userFrame returns the nearest frame of user code at or below f, going on into the threads that resumed L.
func userFrame(L *lua.LState, f *gopher.Frame) *gopher.Frame {
	for {
		for ; f != nil; f = f.Parent {
			if gopher.IsUserCode(f.Fn) {
				return f
			}
		}
		resumer := ThreadOf(L).resumer
		if resumer == nil {
			return nil
		}
		L, f = resumer.L, resumer.CurrentFrame
	}
}

// Source returns the text of the chunk that [Where] names.
func Source(L *lua.LState) string {
	f := userFrame(L, gopher.StateOf(L).CurrentFrame)
	if f == nil {
		return ""
	}
	return gopher.ChunkOf(f.Fn)
}

// Blamed returns the frame whose position error(message, level) gives, or nil.
func (t *Thread) Blamed(level int) *gopher.Frame {
	caller := t.CurrentFrame.Parent
	if caller != nil && !caller.Fn.IsG && !gopher.IsUserCode(caller.Fn) {
		return userFrame(t.L, caller)
	}
	if f := t.FrameAt(level); f != nil && !f.Fn.IsG {
		return userFrame(t.L, f)
	}
	return nil
}

// FrameAt counts down from the running function, level 0. Levels that tail calls have erased have no frame.
func (t *Thread) FrameAt(level int) *gopher.Frame {
	f := t.CurrentFrame
	if t.status == suspended && level > 0 {
		level-- // for the call of yield, whose frame is gone
	}
	for ; f != nil && level > 0; f = f.Parent {
		level -= 1 + f.TailCall
	}
	if level < 0 {
		return nil
	}
	return f
}

// UserFrames lists the frames of user code from f down, those of resuming threads too.
func (t *Thread) UserFrames(f *gopher.Frame) (frames []*gopher.Frame) {
	for ; f != nil; f = f.Parent {
		if gopher.IsUserCode(f.Fn) {
			frames = append(frames, f)
		}
	}
	if t.resumer != nil {
		frames = append(frames, t.resumer.UserFrames(t.resumer.CurrentFrame)...)
	}
	return frames
}

// Traceback describes the first and the last of the user's frames from f down.
func (t *Thread) Traceback(f *gopher.Frame) []string {
	const head, tail = 7, 3
	frames := t.UserFrames(f)
	var lines []string
	for i, f := range frames {
		if skipped := len(frames) - head - tail; skipped < 2 || i < head || i >= head+skipped {
			lines = append(lines, fmt.Sprintf("%s:%d: in %s", f.Fn.Proto.SourceName, f.Line(), titleOf(f)))
		} else if i == head {
			lines = append(lines, fmt.Sprintf("... (%d more)", skipped))
		}
	}
	return lines
}

// FormatTraceback joins the lines of a traceback under their heading.
func FormatTraceback(lines []string) string {
	return strings.Join(append([]string{"stack traceback:"}, lines...), "\n\t")
}

func titleOf(f *gopher.Frame) string {
	proto := f.Fn.Proto
	if proto.LineDefined == 0 {
		return "main chunk"
	}
	if _, name := f.CalledAs(); name != "" {
		return fmt.Sprintf("function '%s'", name)
	}
	return fmt.Sprintf("function <%s:%d>", proto.SourceName, proto.LineDefined)
}
