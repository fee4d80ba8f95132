package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/spell"
)

// grace is what pending work gets after a signal or a time-out.
const grace = 2 * time.Second

// sessionFlags are those of every command that runs scripts.
type sessionFlags struct {
	device   string
	like     string
	timeout  duration
	validate bool
	check    checkFlag
}

func (f *sessionFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.device, "device", "", "the device's `INDEX` from 0, or part of its name")
	registerLike(command, &f.like)
	flags.Var(&f.timeout, "timeout", "stop after this long, such as 30 (seconds), 500ms or 2m")
	flags.BoolVar(&f.validate, "validate", false, "run the Khronos validation layer; any message fails the run")
	f.check.register(flags)
}

func registerLike(command *cobra.Command, like *string) {
	known := gpu.DescribedDevices()
	command.Flags().Func("like", "keep to the limits and features of another `DEVICE`: "+strings.Join(known, ", "), func(name string) error {
		if !slices.Contains(known, name) {
			return spell.Unknown("device", name, known)
		}
		*like = name
		return nil
	})
}

// duration is a flag that takes seconds, as times are everywhere else, or a number with a unit.
type duration time.Duration

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("expected a time above zero, such as 30, 500ms or 2m")
	}
	*d = duration(parsed)
	return nil
}

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "DURATION" }

// session is the life of one command that runs scripts: its host, its time limit and its signals.
type session struct {
	streams
	host *luabind.Host
	stop context.CancelCauseFunc
	// onSignal, where it is set, gets each signal first, and returns true to keep the session going.
	onSignal atomic.Pointer[func(signalError) bool]
	messages atomic.Int64 // from the validation layer
}

// runSession runs body and then finishes pending work. It ends soon after Ctrl-C or the time-out, even where body
// or the device never answers. The flags complete the host's options.
func runSession(std streams, flags *sessionFlags, opts luabind.HostOptions, body func(context.Context, *session) error) error {
	s := &session{streams: std}
	opts.Choice, opts.Stdout = flags.device, std.out
	opts.Check, opts.CheckRaces, opts.CheckNaNs = flags.check.on, flags.check.races, flags.check.nans
	opts.Like = flags.like
	if flags.validate {
		opts.Validate = func(message string) {
			s.messages.Add(1)
			fmt.Fprintln(std.err, "validation:", message)
		}
	}
	s.host = luabind.NewHost(opts)

	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	s.stop = stop
	if flags.timeout > 0 {
		defer time.AfterFunc(time.Duration(flags.timeout), func() { stop(fmt.Errorf("%w after %s%s", errTimedOut, &flags.timeout, s.kernelsInFlight())) }).Stop()
	}
	signals := make(chan os.Signal, 1)
	notifyOfStops(signals)
	defer signal.Stop(signals)

	done := make(chan error, 1)
	go func() { done <- s.finish(ctx, conclude(std.err, body(ctx, s))) }()
	var overdue <-chan time.Time
	for stopped, closed := ctx.Done(), std.out.closed; ; {
		select {
		case code := <-done:
			return code
		case received := <-signals:
			cause := signalError(received.(syscall.Signal))
			if handle := s.onSignal.Load(); handle == nil || !(*handle)(cause) {
				stop(cause)
			}
		case <-closed:
			closed = nil
			stop(errOutputClosed)
		case <-stopped:
			stopped, overdue = nil, time.After(grace)
		case <-overdue:
			return conclude(std.err, fmt.Errorf("%w, and what was running did not stop within %s", context.Cause(ctx), grace))
		}
	}
}

// kernelsInFlight words what the devices are running, for the message of a time-out. It gives up on a device that is
// stuck in the driver, since the time-out must take effect all the same.
func (s *session) kernelsInFlight() string {
	const patience = 200 * time.Millisecond
	answer := make(chan string, 1)
	go func() {
		text := ""
		for _, device := range s.host.Opened() {
			if kernels := device.InFlight(); kernels != "" {
				text += " while running " + kernels
			}
		}
		answer <- text
	}()
	select {
	case text := <-answer:
		return text
	case <-time.After(patience):
		return ""
	}
}

// finish closes the host. The first failure decides the exit code.
func (s *session) finish(ctx context.Context, code error) error {
	closed := conclude(s.err, s.host.Close(context.WithoutCancel(ctx)))
	if code == nil && closed == nil && ctx.Err() != nil {
		closed = conclude(s.err, context.Cause(ctx))
	}
	if n := s.messages.Load(); n > 0 {
		closed = cmp.Or(closed, conclude(s.err, fmt.Errorf("the validation layer gave %d messages", n)))
	}
	return cmp.Or(code, closed)
}

// closeScript tells of a script's error, and then of any in flushing its files, which must not pass for success even
// after os.exit(0). The first failure decides the exit code.
func (s *session) closeScript(script io.Closer, err error) error {
	closeErr := script.Close()
	return cmp.Or(conclude(s.err, err), conclude(s.err, closeErr))
}

func (s *session) scriptOptions() luabind.ScriptOptions {
	return luabind.ScriptOptions{Stdin: s.in, Stdout: s.out, Stderr: s.err}
}
