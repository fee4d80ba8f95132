package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// codeBlock matches the paragraph before a block, the block's language and its text.
	codeBlock = regexp.MustCompile("(?m)((?:^[^`\n].*\n|^`[^`].*\n)*)\n?^```(\\w*)\n((?s:.*?))^```$")
	blockFile = regexp.MustCompile(`^(?:--|//) (\w+\.\w+)\n`) // a first line that names the block's file
	printed   = regexp.MustCompile(`--> (.*)`)                // a comment with what its line prints
	prompted  = regexp.MustCompile(`(?m)^vk> (.*\n)`)         // what is typed in a session at the REPL
	link      = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)

	// runsHere matches the shell lines that are known to stay on this machine and in their folder.
	runsHere = regexp.MustCompile(`^(?:(?:bin/)?vkscript|mpirun -n|renderdoccmd capture|echo) `)
	// needsAnotherMachine matches the only blocks that nothing runs, and their page must say so.
	needsAnotherMachine = regexp.MustCompile(`^(?:(?:srun|ssh) [^\n]*\n$|apiVersion: batch/)`)
)

// runElsewhere has the shell lines that build in the checkout or download, which a test must not do. Each names the
// script that does the same for CI, and a pattern for the place.
var runElsewhere = map[string]struct{ script, pattern string }{
	"make demo":                    {".ci/run", `make demo\b`},
	"make test":                    {".ci/run", `make test\n`},
	"make install PREFIX=~/.local": {"tools/test-install.sh", `make .* install PREFIX="~/`},

	"micromamba create -p ~/shaderc -c conda-forge shaderc": {"tools/setup.sh", `from_conda_forge vulkan shaderc`},
	"export VKSCRIPT_SHADERC=~/shaderc/lib/libshaderc.so.1": {"tools/test-env.sh", `SHADERC=.*/lib/libshaderc\.so\.1`},
}

func docPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("there are no pages: ", err)
	}
	return append(pages, "../README.md")
}

func TestDocLinks(t *testing.T) {
	t.Parallel()
	for _, page := range docPages(t) {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(readText(t, page), "$1"), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

// Each page's blocks run in order, in a folder of its own. Where a page's blocks take some names or files as given,
// docs/PAGE.lua makes them first.
func TestDocBlocks(t *testing.T) {
	t.Parallel()
	root := must(filepath.Abs(".."))
	for _, path := range docPages(t) {
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page, text := docPage{T: t, root: root, dir: t.TempDir()}, readText(t, path)
			given := filepath.Join(root, "test", "docs", name+".lua")
			if _, err := os.Stat(given); err == nil {
				page.prelude = "dofile [[" + given + "]] "
			}
			for _, shared := range []string{"README.md", "LICENSE"} {
				page.write(shared, readText(t, filepath.Join(root, shared)))
			}
			blocks := codeBlock.FindAllStringSubmatch(text, -1)
			if fences := strings.Count(text, "```"); fences != 2*len(blocks) {
				t.Fatalf("%d fences make %d blocks; an indented block would not be run", fences, len(blocks))
			}
			for _, block := range blocks {
				page.run(block[1], block[2], block[3])
			}
		})
	}
}

type docPage struct {
	*testing.T
	root, dir, prelude string
}

func (p docPage) write(name, text string) string {
	path := filepath.Join(p.dir, name)
	writeText(p.T, path, text)
	return path
}

func (p docPage) run(introduction, language, text string) {
	name := "block." + language
	if named := blockFile.FindStringSubmatch(text); named != nil {
		name = named[1]
	}
	switch {
	case needsAnotherMachine.MatchString(text):
		if !strings.Contains(strings.Join(strings.Fields(introduction), " "), "has not been run") {
			p.Errorf("the paragraph before this block must say that it has not been run:\n%s", text)
		}
	case language == "lua" && strings.Contains(text, "vk.test("):
		p.expectComments(text, p.dir, command(p.T, nil, "test", "--validate", p.write(name, p.prelude+text)))
	case language == "lua":
		p.expectComments(text, p.dir, command(p.T, nil, "run", "--validate", "--frames", "3", p.write(name, p.prelude+text)))
	case language == "glsl" && strings.Contains(text, "mainImage"):
		p.expectComments(text, p.dir, command(p.T, nil, "toy", "--frames", "1", p.write(name, text)))
	case language == "glsl":
		p.expectComments(text, p.dir, command(p.T, nil, "inspect", p.write(name, text)))
	case language == "go":
		p.expectComments(text, p.root, program(p.T, nil, "go", "run", p.write(name, text)))
	case language == "sh":
		for line := range strings.Lines(text) {
			p.runShell(line)
		}
	case language == "text" && prompted.MatchString(text):
		p.runSession(text)
	case language == "python": // which python/tests runs
	case language != "text": // which is a sample of output
		p.Errorf("no test runs a block of %q:\n%s", language, text)
	}
}

// expectComments requires that a command succeeds, and prints what the comments in its text say.
func (p docPage) expectComments(text, dir string, cmd *exec.Cmd) {
	var wanted []string
	for _, match := range printed.FindAllStringSubmatch(text, -1) {
		wanted = append(wanted, match[1])
	}
	cmd.Dir = dir
	finish(p.T, cmd).expect(p.T, 0, wanted...)
}

func (p docPage) runShell(text string) {
	line, _, _ := strings.Cut(text, " #")
	line = strings.TrimSpace(line)
	if other, found := runElsewhere[line]; found {
		if !regexp.MustCompile(other.pattern).MatchString(readText(p.T, filepath.Join(p.root, other.script))) {
			p.Errorf("%s no longer stands in for: %s", other.script, line)
		}
		return
	}
	if !runsHere.MatchString(line) {
		p.Fatalf("no test runs this line; add it to runsHere or to runElsewhere: %s", line)
	}
	if strings.Contains(line, "--watch") || strings.Contains(line, " toy ") && !strings.Contains(line, " -o ") { // it would run until Ctrl-C, after an error too
		line += " --frames 3 --timeout 2m"
	}
	line = strings.ReplaceAll(strings.TrimPrefix(line, "bin/"), " examples/", " '"+p.root+"'/examples/")
	env := append([]string{"HOME=" + p.dir, "PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")}, mpiEnv...)
	p.expectComments(text, p.dir, program(p.T, env, "sh", "-c", line))
}

// runSession types what follows the prompts, and requires the other lines as the answers.
func (p docPage) runSession(text string) {
	typed := ""
	for _, match := range prompted.FindAllStringSubmatch(text, -1) {
		typed += match[1]
	}
	cmd := command(p.T, nil, "repl", "--validate")
	cmd.Dir, cmd.Stdin = p.dir, strings.NewReader(typed)
	if got, want := finish(p.T, cmd).expect(p.T, 0).stdout, prompted.ReplaceAllString(text, ""); got != want {
		p.Errorf("the REPL answers\n%swhere the page has\n%s", got, want)
	}
}
