package vm

// gopher-lua's os library exits without clean-up, and has its own formats of dates.

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openOS() {
	vm.module("os", builtins{
		"clock":     func(t *thread) int { return t.pushNumber(processorSeconds()) },
		"date":      osDate,
		"difftime":  func(t *thread) int { return t.pushInt(t.intArg(1) - t.optionalInt(2, 0)) },
		"execute":   osExecute,
		"exit":      osExit,
		"getenv":    osGetenv,
		"remove":    func(t *thread) int { return t.pushOutcome(os.Remove(t.stringArg(1)), t.stringArg(1)) },
		"rename":    osRename,
		"setlocale": osSetLocale,
		"time":      osTime,
		"tmpname":   osTmpname,
	})
}

func osExit(t *thread) int {
	exit := &ExitError{}
	if success, ok := t.arg(1).(lua.LBool); !ok {
		exit.Code = t.optionalInt(1, 0)
	} else if !success {
		exit.Code = 1
	}
	if exit.Code < -255 || exit.Code > 255 { // the system would report 256 as success
		t.badArgument(1, "the exit code %d is not from -255 to 255", exit.Code)
	}
	t.vm.flushAll()
	var cause error = exit
	t.vm.halt.CompareAndSwap(nil, &cause) // so that no Go function on the way out can swallow it
	t.unwindFor(cause)
	return 0
}

func osGetenv(t *thread) int {
	if value, ok := os.LookupEnv(t.stringArg(1)); ok {
		return t.pushString(value)
	}
	return t.push(lua.LNil)
}

func osRename(t *thread) int {
	from, to := t.stringArg(1), t.stringArg(2)
	t.vm.flushAll()
	t.vm.options.OnWrite(to)
	return t.pushOutcome(os.Rename(from, to), from)
}

func osSetLocale(t *thread) int {
	if name := t.optionalString(1, "C"); name != "C" && name != "POSIX" && name != "" {
		return t.push(lua.LNil)
	}
	return t.pushString("C")
}

func osTmpname(t *thread) int {
	handle, err := os.CreateTemp("", "lua_")
	if err == nil {
		err = handle.Close()
	}
	if err != nil {
		Raise(t.L, err)
	}
	return t.pushString(handle.Name())
}

// shell prepares a command line that shares the script's streams and ends with an interrupt.
func (vm *VM) shell(line string) *exec.Cmd {
	vm.flushAll()
	program, flag := "/bin/sh", "-c"
	if runtime.GOOS == "windows" {
		program, flag = "cmd.exe", "/c"
	}
	command := exec.CommandContext(vm.Context(), program, flag, line)
	command.Stdout, command.Stderr = direct(vm.options.Stdout), direct(vm.options.Stderr)
	if stdin, ok := vm.options.Stdin.(*os.File); ok { // any other reader would be drained, wanted or not
		command.Stdin = stdin
	}
	command.WaitDelay = 2 * time.Second // for the output of children that outlive the shell
	return command
}

// launch starts a command and returns the wait for it, which after an interrupt does not wait for its children.
// The process is reaped even if nothing waits, as when a script drops the file of io.popen.
func (vm *VM) launch(command *exec.Cmd) (wait func() error, err error) {
	if err := command.Start(); err != nil {
		return nil, err
	}
	ended := start(vm, func() (struct{}, error) { return struct{}{}, command.Wait() })
	return func() error {
		_, err := ended()
		return err
	}, nil
}

// osExecute returns what C's system does: on Unix, the exit code times 256.
func osExecute(t *thread) int {
	if t.absent(1) {
		return t.pushInt(1)
	}
	wait, err := t.vm.launch(t.vm.shell(t.stringArg(1)))
	if err == nil {
		err = wait()
	}
	t.checkHalt()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return t.pushInt(0)
	case !failed || exit.ExitCode() < 0:
		return t.pushInt(-1)
	case runtime.GOOS == "windows":
		return t.pushInt(exit.ExitCode())
	}
	return t.pushInt(exit.ExitCode() << 8)
}

func osTime(t *thread) int {
	if t.absent(1) {
		return t.pushNumber(float64(time.Now().Unix()))
	}
	date := typedArg[*lua.LTable](t, 1)
	const required = -1
	field := func(name string, fallback int) int {
		if n, ok := toNumber(t.index(date, lua.LString(name))); ok && math.Abs(n) <= math.MaxInt32 {
			return int(n)
		}
		if fallback == required {
			t.fail("field '%s' missing in date table", name)
		}
		return fallback
	}
	day, month, year := field("day", required), field("month", required), field("year", required)
	moment := time.Date(year, time.Month(month), day, field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
	return t.pushNumber(float64(moment.Unix()))
}

func osDate(t *thread) int {
	format, utc := strings.CutPrefix(t.optionalString(1, "%c"), "!")
	moment := time.Unix(int64(t.optionalInt(2, int(time.Now().Unix()))), 0)
	if utc {
		moment = moment.UTC()
	}
	if format == "*t" {
		return t.push(dateTable(moment))
	}
	out := builder{t: t}
	for {
		before, rest, found := strings.Cut(format, "%")
		out.add(before)
		if !found {
			return t.pushString(out.String())
		}
		text, ok := dateField(moment, substring(rest, 1, 1))
		if !ok {
			t.badArgument(1, "invalid conversion '%%%s'", substring(rest, 1, 1))
		}
		out.add(text)
		format = rest[1:]
	}
}

func dateTable(moment time.Time) *lua.LTable {
	date := newTable()
	values := []int{
		moment.Year(), int(moment.Month()), moment.Day(), moment.Hour(), moment.Minute(), moment.Second(),
		int(moment.Weekday()) + 1, moment.YearDay(),
	}
	for i, name := range []string{"year", "month", "day", "hour", "min", "sec", "wday", "yday"} {
		Set(date, lua.LString(name), integer(values[i]))
	}
	Set(date, lua.LString("isdst"), lua.LBool(moment.IsDST()))
	return date
}

var dateLayouts = map[string]string{
	"a": "Mon", "A": "Monday", "b": "Jan", "B": "January", "c": time.ANSIC, "d": "02", "D": "01/02/06", "e": "_2",
	"F": time.DateOnly, "h": "Jan", "H": "15", "I": "03", "j": "002", "m": "01", "M": "04", "n": "\n", "p": "PM",
	"r": "03:04:05 PM", "R": "15:04", "S": "05", "t": "\t", "T": time.TimeOnly, "x": "01/02/06", "X": time.TimeOnly,
	"y": "06", "Y": "2006", "z": "-0700", "Z": "MST", "%": "%",
}

// dateField is one conversion of strftime, in the C locale.
func dateField(moment time.Time, letter string) (string, bool) {
	if layout, ok := dateLayouts[letter]; ok {
		return moment.Format(layout), true
	}
	sinceSunday := int(moment.Weekday())
	sinceMonday := (sinceSunday + 6) % 7
	isoYear, isoWeek := moment.ISOWeek()
	if n, ok := map[string]int{"s": int(moment.Unix()), "u": sinceMonday + 1, "w": sinceSunday, "G": isoYear}[letter]; ok {
		return fmt.Sprint(n), true
	}
	n, ok := map[string]int{
		"C": moment.Year() / 100, "g": isoYear % 100, "V": isoWeek,
		"U": (moment.YearDay() + 6 - sinceSunday) / 7, "W": (moment.YearDay() + 6 - sinceMonday) / 7,
	}[letter]
	return fmt.Sprintf("%02d", n), ok
}
