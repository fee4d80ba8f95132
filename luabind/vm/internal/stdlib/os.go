package stdlib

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

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

func (std *Library) openOS() {
	std.module("os", builtins{
		"clock":     func(t call) int { return t.pushNumber(scalar.ProcessorSeconds()) },
		"date":      osDate,
		"difftime":  func(t call) int { return t.pushInt(t.intArg(1) - t.optionalInt(2, 0)) },
		"execute":   osExecute,
		"exit":      osExit,
		"getenv":    osGetenv,
		"remove":    func(t call) int { return t.pushOutcome(os.Remove(t.stringArg(1)), t.stringArg(1)) },
		"rename":    osRename,
		"setlocale": osSetLocale,
		"time":      osTime,
		"tmpname":   osTmpname,
	})
}

func osExit(t call) int {
	code := 0
	if success, ok := t.arg(1).(lua.LBool); !ok {
		code = t.optionalInt(1, 0)
	} else if !success {
		code = 1
	}
	if code < -255 || code > 255 { // the system would report 256 as success
		t.badArgument(1, "the exit code %d is not from -255 to 255", code)
	}
	t.std.flushAll()
	t.Exit(code)
	return 0
}

func osGetenv(t call) int {
	if value, ok := os.LookupEnv(t.stringArg(1)); ok {
		return t.pushString(value)
	}
	return t.Push(lua.LNil)
}

func osRename(t call) int {
	from, to := t.stringArg(1), t.stringArg(2)
	t.std.flushAll()
	t.std.options.OnWrite(to)
	return t.pushOutcome(os.Rename(from, to), from)
}

func osSetLocale(t call) int {
	if name := t.optionalString(1, "C"); name != "C" && name != "POSIX" && name != "" {
		return t.Push(lua.LNil)
	}
	return t.pushString("C")
}

func osTmpname(t call) int {
	handle, err := os.CreateTemp("", "lua_")
	if err == nil {
		err = handle.Close()
	}
	if err != nil {
		interp.Raise(t.L, err)
	}
	return t.pushString(handle.Name())
}

// shell prepares a command line that shares the script's streams and ends with an interrupt.
func (std *Library) shell(line string) *exec.Cmd {
	std.flushAll()
	program, flag := "/bin/sh", "-c"
	if runtime.GOOS == "windows" {
		program, flag = "cmd.exe", "/c"
	}
	command := exec.CommandContext(std.Context(), program, flag, line)
	command.Stdout, command.Stderr = direct(std.options.Stdout), direct(std.options.Stderr)
	if stdin, ok := std.options.Stdin.(*os.File); ok { // any other reader would be drained, wanted or not
		command.Stdin = stdin
	}
	command.WaitDelay = 2 * time.Second // for the output of children that outlive the shell
	return command
}

// launch starts a command and returns the wait for it, which after an interrupt does not wait for its children.
// The process is reaped even if nothing waits, as when a script drops the file of io.popen.
func (std *Library) launch(command *exec.Cmd) (wait func() error, err error) {
	if err := command.Start(); err != nil {
		return nil, err
	}
	ended := start(std, func() (struct{}, error) { return struct{}{}, command.Wait() })
	return func() error {
		_, err := ended()
		return err
	}, nil
}

// osExecute returns what C's system does: on Unix, the exit code times 256.
func osExecute(t call) int {
	if t.absent(1) {
		return t.pushInt(1)
	}
	wait, err := t.std.launch(t.std.shell(t.stringArg(1)))
	if err == nil {
		err = wait()
	}
	t.CheckHalt()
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

func osTime(t call) int {
	if t.absent(1) {
		return t.pushNumber(float64(time.Now().Unix()))
	}
	date := typedArg[*lua.LTable](t, 1)
	const required = -1
	field := func(name string, fallback int) int {
		if n, ok := scalar.ToNumber(t.Index(date, lua.LString(name))); ok && math.Abs(n) <= math.MaxInt32 {
			return int(n)
		}
		if fallback == required {
			t.Fail("field '%s' missing in date table", name)
		}
		return fallback
	}
	day, month, year := field("day", required), field("month", required), field("year", required)
	moment := time.Date(year, time.Month(month), day, field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
	if summer, given := t.Index(date, lua.LString("isdst")).(lua.LBool); given && bool(summer) != moment.IsDST() {
		moment = withOtherSeason(moment)
	}
	return t.pushNumber(float64(moment.Unix()))
}

// withOtherSeason reads a clock time as summer time if it is winter, and the other way round. That tells apart the two
// hours that have the same times when the clocks go back.
func withOtherSeason(moment time.Time) time.Time {
	start, end := moment.ZoneBounds()
	for _, neighbour := range []time.Time{end, start.Add(-time.Second)} {
		if neighbour.Year() > 1 && neighbour.IsDST() != moment.IsDST() {
			_, ours := moment.Zone()
			_, theirs := neighbour.Zone()
			return moment.Add(time.Duration(ours-theirs) * time.Second)
		}
	}
	return moment
}

func osDate(t call) int {
	format, utc := strings.CutPrefix(t.optionalString(1, "%c"), "!")
	moment := time.Unix(int64(t.optionalInt(2, int(time.Now().Unix()))), 0)
	if utc {
		moment = moment.UTC()
	}
	if format == "*t" {
		return t.Push(dateTable(moment))
	}
	out := t.NewBuilder()
	for {
		before, rest, found := strings.Cut(format, "%")
		out.Add(before)
		if !found {
			return t.pushString(out.String())
		}
		text, ok := dateField(moment, substring(rest, 1, 1))
		if !ok {
			t.badArgument(1, "invalid conversion '%%%s'", substring(rest, 1, 1))
		}
		out.Add(text)
		format = rest[1:]
	}
}

func dateTable(moment time.Time) *lua.LTable {
	date := gopher.NewTable()
	values := []int{
		moment.Year(), int(moment.Month()), moment.Day(), moment.Hour(), moment.Minute(), moment.Second(),
		int(moment.Weekday()) + 1, moment.YearDay(),
	}
	for i, name := range []string{"year", "month", "day", "hour", "min", "sec", "wday", "yday"} {
		gopher.Raw(date).Set(lua.LString(name), gopher.Integer(values[i]))
	}
	gopher.Raw(date).Set(lua.LString("isdst"), lua.LBool(moment.IsDST()))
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
