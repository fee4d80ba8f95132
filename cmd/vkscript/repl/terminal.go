package repl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeflective/readline"
	"golang.org/x/term"
)

// terminalReader returns a function that reads one entry with the line editor, which uses the process's own terminal.
func (r *REPL) terminalReader() func() (string, error) {
	editor := readline.NewShell()
	prompt := r.paint(promptColour, "vk>") + " "
	editor.Prompt.Primary(func() string { return prompt })
	for option, value := range map[string]bool{
		"cursor-position-probe":  false, // a terminal that does not answer would hang the prompt
		"enable-bracketed-paste": true,
		"convert-meta":           false, // it would garble text outside ASCII
		"input-meta":             true,
		"output-meta":            true,
	} {
		_ = editor.Config.Set(option, value) // it only stores the value
	}
	if r.History != "" && os.MkdirAll(filepath.Dir(r.History), 0o700) == nil {
		editor.History.AddFromFile("history", r.History)
	}
	editor.AcceptMultiline = func(line []rune) bool {
		_, code := splitCommand(string(line))
		pieces := r.eval.pieces(code)
		return !r.eval.incomplete(pieces[len(pieces)-1], &nesting{})
	}
	// The editor's own completion is made for a shell's words, and eats characters in the middle of code.
	editor.Keymap.Register(map[string]func(){"complete-lua": func() {
		insert, choices := r.tab(string((*editor.Line())[:editor.Cursor().Pos()]))
		editor.Cursor().InsertAt([]rune(insert)...)
		width, _, _ := term.GetSize(int(os.Stdout.Fd())) // without one, each choice gets a line
		editor.Hint.SetTemporary(inColumns(choices, width))
	}})
	for _, keymap := range []string{"emacs", "vi-insert"} {
		_ = editor.Config.Bind(keymap, "\t", "complete-lua", false) // it only stores the binding
	}
	return func() (string, error) {
		for {
			if entry, err := editor.Readline(); !errors.Is(err, readline.ErrInterrupt) {
				return entry, err
			}
		}
	}
}

// inColumns lays names out in a few lines of a terminal.
func inColumns(names []string, width int) string {
	const mostLines = 16
	column := 1
	for _, name := range names {
		column = max(column, len(name)+2)
	}
	var lines []string
	for row := range slices.Chunk(names, max(1, (width-1)/column)) {
		if len(lines) == mostLines {
			lines = append(lines, "...")
			break
		}
		line := ""
		for _, name := range row {
			line += fmt.Sprintf("%-*s", column, name)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\r\n")
}
