// Package bridge offers the vk module to a client in another process, which is how Python uses it. It knows calls
// only by name, so whatever the module gains reaches the client by itself.
//
// Each message is one line of JSON, a list that starts with a verb. The client sends a request and reads until its
// answer, ["ok", results...] or ["error", text, callback]. Before the answer may come:
//
//	["stdout", text], ["stderr", text]  what the script or a shader printed
//	["forget", ids]                     callbacks that Lua has dropped
//	["callback", id, args...]           a call of the client's function, which may make requests of its own
//	                                    and ends with ["return", results] or ["raise", text]
//
// requests.go has the verbs, and values.go the form of values. The bytes of arrays go around the messages (memory.go).
package bridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/live"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/jsondata"
)

var (
	errInterrupted = errors.New("interrupted")
	// errAbandoned unwinds the calls under way when the client asks to resume, or has gone.
	errAbandoned = errors.New("the client gave up the call")
)

// Server answers one client.
type Server struct {
	ctx     context.Context
	prompt  *live.Prompt
	script  *luabind.Script
	thread  *lua.LState // that calls run on: inside a callback, the one that called it
	helpers *lua.LTable // the functions of bridge.lua

	depth int // of callbacks

	in  *bufio.Reader
	out *Output

	objects objects
	memory  clientMemory
	// failed is the error of a request that had no answer. The next that has one reports it, and does not run.
	failed      error
	abandoned   bool
	interrupted chan struct{}
}

// New returns a server for the prompt's script, whose standard streams should be those of out.
func New(ctx context.Context, prompt *live.Prompt, in io.Reader, out *Output) (*Server, error) {
	s := &Server{
		ctx: ctx, prompt: prompt, script: prompt.Script, thread: prompt.Script.VM.L,
		in: bufio.NewReaderSize(eager(in), 64<<10), out: out, objects: newObjects(), interrupted: make(chan struct{}, 1),
	}
	return s, s.loadHelpers()
}

// Interrupt stops the running call. The client must then ask to resume. Any goroutine may call it.
func (s *Server) Interrupt() {
	s.script.VM.Interrupt(errInterrupted)
	select {
	case s.interrupted <- struct{}{}:
	default:
	}
}

// Serve answers requests until the client closes its end. It returns an error that the client was never told.
func (s *Server) Serve() error {
	defer s.out.setListening(true) // the client reads on until the process ends
	for {
		_, err := s.serveUntilReturn()
		if !errors.Is(err, errAbandoned) {
			return cmp.Or(s.failed, withoutEOF(err))
		}
		// The client has sent a signal too, and this waits for it, so that it cannot stop a later call.
		select {
		case <-s.interrupted:
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
		s.script.VM.Resume()
		if errors.Is(s.failed, errInterrupted) {
			s.failed = nil
		}
		s.abandoned = false
		s.out.answer([]byte("\n[\"resumed\"]\n")) // on a line of its own, whatever the client last read
	}
}

func withoutEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// serveUntilReturn answers requests until the running callback ends, and returns its results.
func (s *Server) serveUntilReturn() ([]lua.LValue, error) {
	for !s.abandoned {
		line, err := s.in.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		verb, _, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(`["`)), []byte(`"`))
		switch request, known := requests[string(verb)]; {
		case string(verb) == "close":
			return nil, io.EOF
		case string(verb) == "resume":
			s.abandoned = true
		case string(verb) == "return" || string(verb) == "raise":
			return s.endCallback(string(verb), line)
		case known && request.silent:
			_, err := s.run(request, line)
			s.failed = cmp.Or(s.failed, err)
		case known:
			s.answer(request, line)
		} // Any other line is one that an interrupt cut short.
	}
	return nil, errAbandoned
}

func (s *Server) run(r request, line []byte) ([]lua.LValue, error) {
	operands, err := s.decode(line)
	if err != nil {
		return nil, err
	}
	return r.run(s, operands)
}

// decode returns the values after a message's verb.
func (s *Server) decode(line []byte) (operands, error) {
	s.objects.arraysPassed = false
	sink := &valueSink{Sink: s.script.JSONSink(), server: s}
	message, err := jsondata.Decode(line, sink)
	if err != nil {
		return nil, fmt.Errorf("the values cannot be passed: %w", err)
	}
	return vm.List(message.(*lua.LTable))[1:], sink.err
}

func (s *Server) answer(r request, line []byte) {
	s.out.setListening(true)
	var results []lua.LValue
	err := s.takeFailure()
	if err == nil {
		results, err = s.run(r, line)
	}
	if s.abandoned {
		return
	}
	if err != nil {
		raised, _ := errors.AsType[callbackError](err)
		results = []lua.LValue{lua.LString(report(err)), lua.LNumber(raised.id)}
		s.send("error", results...)
		return
	}
	s.send("ok", results...)
}

// send writes a message after which it is the client's turn.
func (s *Server) send(verb string, values ...lua.LValue) {
	var text []byte
	dropped := s.objects.takeDroppedCallbacks()
	if dropped != nil {
		text = s.appendMessage(text, "forget", dropped)
	}
	s.out.answer(s.appendMessage(text, verb, values...))
}

func (s *Server) takeFailure() error {
	err := s.failed
	s.failed = nil
	if err != nil {
		return fmt.Errorf("an earlier dispatch failed, and no call since has run: %w", err)
	}
	return nil
}

// report words an error, with its line and traceback where it came from a Lua file.
func report(err error) string {
	if inLua, ok := err.(*vm.Error); ok && inLua.File != "" {
		return inLua.Report()
	}
	return err.Error()
}

// callbackError is an exception that the client's function raised. The client raises it again if it comes back.
type callbackError struct {
	id   int
	text string
}

func (e callbackError) Error() string { return e.text }

// callBack runs one of the client's functions, with the arguments on L's stack.
func (s *Server) callBack(L *lua.LState, id int) int {
	args := make([]lua.LValue, L.GetTop())
	for i := range args {
		args[i] = L.Get(i + 1)
	}
	outer := s.thread
	s.thread, s.depth = L, s.depth+1
	defer func() { s.thread, s.depth = outer, s.depth-1 }()
	if !s.abandoned {
		s.send("callback", append([]lua.LValue{lua.LNumber(id)}, args...)...)
	}
	results, err := s.serveUntilReturn()
	if raised, ok := err.(callbackError); ok {
		err = callbackError{id, raised.text}
	}
	if err != nil {
		vm.Raise(L, err)
	}
	for _, result := range results {
		L.Push(result)
	}
	return len(results)
}

func (s *Server) endCallback(verb string, line []byte) ([]lua.LValue, error) {
	s.out.setListening(true)
	operands, err := s.decode(line)
	err = cmp.Or(s.takeFailure(), err)
	switch {
	case err != nil:
		return nil, err
	case verb == "raise":
		return nil, callbackError{text: operands.text(0)}
	}
	return s.withLists(operands.list(0))
}
