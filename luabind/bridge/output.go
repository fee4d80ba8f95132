package bridge

import (
	"io"
	"sync"
)

// Output is the messages to the client. Any goroutine may print to it.
//
// What is printed while the client is not reading is held back. Writing it could fill the pipe, and the client might
// then wait for ever to write its next request.
type Output struct {
	mutex     sync.Mutex
	w         io.Writer
	listening bool
	held      []byte
}

// NewOutput returns the Output that writes to w.
func NewOutput(w io.Writer) *Output { return &Output{w: w} }

// Stream returns a writer to the client's "stdout" or "stderr".
func (o *Output) Stream(name string) io.Writer { return stream{o, name} }

type stream struct {
	*Output
	name string
}

func (s stream) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.held = append(s.held, `["`+s.name+`",`...)
	s.held = appendString(s.held, string(p))
	s.held = append(s.held, "]\n"...)
	if s.listening {
		s.flush()
	}
	return len(p), nil
}

func (o *Output) setListening(listening bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.listening = listening
	if listening && len(o.held) > 0 {
		o.flush()
	}
}

// answer writes the last messages that the client reads before it goes its own way.
func (o *Output) answer(messages []byte) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.held, o.listening = append(o.held, messages...), false
	o.flush()
}

func (o *Output) flush() {
	_, _ = o.w.Write(o.held) // a client that has gone is noticed at the next read
	o.held = nil
}
