package shader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/vkscript/vkscript/runtime/shader/internal/remote"
)

// outputName is the file in its folder that a compiler is told to write.
const outputName = "out.spv"

// inTempFolder calls work with a folder that holds the texts, each under its textName.
func inTempFolder(texts []string, work func(dir string) error) error {
	dir, err := os.MkdirTemp("", "vkscript-compile-")
	if err != nil {
		return fmt.Errorf("the compiler needs a temporary folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, textName(i)), []byte(text), 0o600); err != nil {
			return fmt.Errorf("cannot write the compiler's input: %w", err)
		}
	}
	return work(dir)
}

// runCompiler runs a program in a folder that holds the texts. It returns what that wrote to outputName, or nil
// for a faulty shader, and its messages.
func runCompiler(ctx context.Context, program string, arguments, texts []string) (code []byte, log string, err error) {
	var messages bytes.Buffer
	err = inTempFolder(texts, func(dir string) (err error) {
		command := exec.CommandContext(ctx, program, arguments...)
		command.Dir, command.Stdout, command.Stderr, command.WaitDelay = dir, &messages, &messages, time.Second
		command.Env = append(os.Environ(), "NO_COLOR=1")
		err = command.Run()
		if err == nil {
			code, err = os.ReadFile(filepath.Join(dir, outputName))
		}
		return err
	})
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, "", context.Cause(ctx)
	case !exited:
		return nil, "", fmt.Errorf("%s failed: %w", program, err)
	case exit.ExitCode() != 1 && exit.ExitCode() != 255: // the two ways in which these compilers refuse a shader
		return nil, "", errors.Join(fmt.Errorf("%w (%s)", remote.ErrCrashed, exit), lastLine(messages.String()))
	}
	return code, messages.String(), nil
}

// lastLine is nil for an empty log.
func lastLine(log string) error {
	log = strings.TrimSpace(log)
	if log == "" {
		return nil
	}
	return errors.New(log[strings.LastIndexByte(log, '\n')+1:])
}

// describeProgram asks a compiler for its version.
func describeProgram(kind, path, flag string) Description {
	description := Description{Kind: kind, Path: path}
	output, err := exec.Command(path, flag).CombinedOutput()
	if err != nil {
		description.Problems = []string{fmt.Sprintf("%s does not run: %v", path, err)}
	}
	first, _, _ := strings.Cut(string(output), "\n")
	description.Version = strings.TrimSpace(first)
	return description
}
