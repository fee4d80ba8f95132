package main

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/scripts"
)

//go:embed all:starter
var starter embed.FS

// typesFolder is where .luarc.json expects the type definitions.
const typesFolder = ".vkscript"

func newCommand(std streams) *cobra.Command {
	var editorOnly bool
	command := &cobra.Command{
		Use: "new DIR", Short: "Start a project: a script, a shader, a test and the editor set-up",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("new takes one folder, as in: vkscript new demo")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			files, err := starterFiles(editorOnly)
			if err == nil {
				err = createAll(args[0], files)
			}
			if err == nil {
				printNextSteps(std.err, args[0], editorOnly)
			}
			return conclude(std.err, err)
		},
	}
	command.Flags().BoolVar(&editorOnly, "editor", false, "write only the editor set-up, for a project that exists")
	return command
}

// starterFiles returns the contents by path. The editor's files are those that start with a dot.
func starterFiles(editorOnly bool) (map[string][]byte, error) {
	files := map[string][]byte{}
	take := func(from embed.FS, root, to string) error {
		return fs.WalkDir(from, root, func(name string, entry fs.DirEntry, err error) error {
			target := path.Join(to, strings.TrimPrefix(name, root+"/"))
			if err == nil && !entry.IsDir() && (!editorOnly || strings.HasPrefix(target, ".")) {
				files[filepath.FromSlash(target)], err = from.ReadFile(name)
			}
			return err
		})
	}
	return files, cmp.Or(take(starter, "starter", ""), take(scripts.Types, "types", typesFolder))
}

// createAll writes nothing where any file is in the way. One that already has the right contents is not.
func createAll(dir string, files map[string][]byte) error {
	var missing, taken []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(dir, name)
		if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, name)
		} else if err != nil {
			return err
		} else if old, err := os.ReadFile(target); err != nil || !bytes.Equal(old, files[name]) {
			taken = append(taken, name)
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("nothing was written, since %s already has %s", dir, strings.Join(taken, ", "))
	}
	for _, name := range missing {
		if err := createFile(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

func createFile(target string, contents []byte) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(contents)
	err = cmp.Or(err, file.Close())
	if err != nil {
		_ = os.Remove(target) // a part would be in the way of the next try
	}
	return err
}

func printNextSteps(out io.Writer, dir string, editorOnly bool) {
	if editorOnly {
		fmt.Fprintf(out, "Open %s in an editor that has lua-language-server.\n", dir)
		return
	}
	fmt.Fprintf(out, "The project is in %s. From there:\n"+
		"  vkscript run main.lua            runs it\n"+
		"  vkscript run --watch main.lua    runs it again at each save\n"+
		"  vkscript test                    tests the shader\n", dir)
}
