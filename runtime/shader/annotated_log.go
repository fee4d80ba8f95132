package shader

import (
	"path/filepath"
	"strconv"
	"strings"
)

// Slang and naga both report a fault as a title, a place, and lines of source with remarks under them:
//
//	error[E30015]: undefined identifier
//	 --> blur.slang:2:9
//	2 | y[i] += oops;
//	  |         ^^^^ undefined identifier 'oops'.
//
// Older releases of Slang put it on one line.
var (
	terminalColour = lazyPattern("\x1b\\[[0-9;]*m")
	titleLine      = lazyPattern(`^(?:fatal |internal )?(error|warning|note)(?:\[\w+\])?: (.*)`)
	placeLine      = lazyPattern(`^\s*(?:-->|┌─) (.+):(\d+):\d+$`)
	sourceLine     = lazyPattern(`^\s*(\d+) [|│]`)
	remarkLine     = lazyPattern(`^\s*(?:[|│][^^]*\^+|=) (.+)`)
	oneLineError   = lazyPattern(`^(.+)\((\d+)\): (?:fatal )?error \d+: (.*)`)
)

// annotatedFault is one fault of such a log, as far as it has been read.
type annotatedFault struct {
	file, message string
	line          int
}

// parseAnnotatedLog returns the errors in a log of Slang's or naga's.
func (p *program) parseAnnotatedLog(log string) []Diagnostic {
	var faults []*annotatedFault
	current, quoted := &annotatedFault{}, 0 // what is no error is read into a fault that is not kept
	for line := range strings.Lines(terminalColour().ReplaceAllString(log, "")) {
		line = strings.TrimRight(line, "\r\n")
		title, place := titleLine().FindStringSubmatch(line), placeLine().FindStringSubmatch(line)
		source, remark := sourceLine().FindStringSubmatch(line), remarkLine().FindStringSubmatch(line)
		whole := oneLineError().FindStringSubmatch(line)
		switch {
		case title != nil:
			current = &annotatedFault{message: title[2]}
			if title[1] == "error" {
				faults = append(faults, current)
			}
		case place != nil:
			current.file, current.line = place[1], number(place[2])
		case source != nil:
			quoted = number(source[1])
		case remark != nil:
			current.line = quoted // naga starts at the function, and ends at what is wrong in it
			current.addRemark(remark[1])
		case whole != nil:
			faults = append(faults, &annotatedFault{whole[1], whole[3], number(whole[2])})
		}
	}
	var found []Diagnostic
	for _, fault := range faults {
		d := p.locate(filepath.ToSlash(fault.file), fault.line)
		d.Message = fault.message
		if d.Line > 0 || len(found) == 0 { // after the first, those with no place only say that compiling has stopped
			found = append(found, d)
		}
	}
	return found
}

func (f *annotatedFault) addRemark(remark string) {
	switch {
	case strings.HasPrefix(remark, "naga::"), strings.Contains(f.message, remark): // a name from inside naga, or nothing new
	case strings.Contains(remark, f.message):
		f.message = remark
	default:
		f.message += ": " + remark
	}
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
