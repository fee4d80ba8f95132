package test

import (
	"encoding/xml"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func runnerFailures(o outcome) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^FAIL  \S+: (.*)$`).FindAllStringSubmatch(o.stdout, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestRunnerGivesEachFileAFreshStateOnOneDevice(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFiles(t,
		"a_test.lua", `leak = 1 vk.test("First", function() vk.glsl "void main() {}" (1) end)`,
		"deep/b_test.lua", `vk.test("fresh", function() assert(not leak) end)
			vk.test("same device", function() assert(vk.stats().dispatches == 1) end)`,
		"helper.lua", `error "no test file"`, ".hidden/c_test.lua", `error "hidden"`))
	all := inFolder(t, dir, nil, "test", ".", "a_test.lua").expect(t, 0)
	if !strings.HasSuffix(all.stdout, "\n3 passed, 0 failed\n") {
		t.Errorf("the closing line is wrong:\n%s", all.stdout)
	}
	inFolder(t, dir, nil, "test", "-v", "--filter", "FIRST").expect(t, 0, "pass  a_test.lua: First", "1 passed, 0 failed")
	inFolder(t, dir, nil, "test", "-k", "absent").expect(t, 1, "none has 'absent'", "0 passed, 0 failed")
	inFolder(t, dir, nil, "test", "absent.lua").expect(t, 2, "absent.lua")
	inFolder(t, t.TempDir(), nil, "test").expect(t, 1, "no file named *_test.lua")
	inFolder(t, dir, []string{"VKSCRIPT_DEVICE=no such device"}, "test").expect(t, 3, "0 passed, 1 failed")
}

func TestRunnerBlamesTheTestThatCausedAFailure(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFiles(t, "a_test.lua", `
		local failing = vk.glsl "#include <vkscript/debug.glsl>\nvoid main() { vk_assert(false); }"
		local x, device = vk.buffer("u32", 4), vk.device()
		local function fine() vk.test("fine", function() vk.assert_close(x:fill(1), 1) assert(vk.device() == device) end) end
		vk.test("late fault", function() failing(1) end) fine()
		vk.test("error and fault", function() failing(1) error "<&\1>" end) fine()
		vk.test("never signalled", function() vk.command_buffer():fill(x, 2):submit{wait = {[vk.semaphore()] = 1}} end) fine()
		vk.test("hazard", function() vk.command_buffer{barriers = "unchecked"}:fill(x, 1):fill(x, 2):submit() end) fine()
		vk.test("another device", function() vk.use(vk.open()) end) fine()
		failing(1)`,
		"b_test.lua", `vk.test("closes", function() vk.device():close() end) vk.test("exits", function() os.exit(0) end)`,
		"c_test.lua", `syntax error`,
		"d_test.lua", `vk.test("fine", function() vk.assert_close(vk.buffer("u8", 1), 0) end)`))
	o := inFolder(t, dir, nil, "test", "--validate", "--junit", "out/report.xml").expect(t, 1, "\n8 passed, 7 failed\n")
	want := []string{"late fault", "error and fault", "never signalled", "hazard", "(outside any test)", "exits", "(outside any test)"}
	if got := runnerFailures(o); !slices.Equal(got, want) {
		t.Errorf("the failures are %q, want %q\n%s", got, want, o.stdout)
	}

	var report struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Failed   []struct {
			Message string `xml:"message,attr"`
		} `xml:"testsuite>testcase>failure"`
	}
	data := readText(t, filepath.Join(dir, "out", "report.xml"))
	err := xml.Unmarshal([]byte(data), &report)
	if err != nil || report.Tests != 15 || report.Failures != 7 || len(report.Failed) != 7 || !strings.Contains(report.Failed[1].Message, "<&") {
		t.Errorf("the JUnit report is wrong (%v):\n%s", err, data)
	}
}

func TestRunnerStopsAtTheTimeout(t *testing.T) {
	t.Parallel()
	path := writeFiles(t, "a_test.lua", `vk.test("endless", function() vk.assert_error(function() while true do end end) end)
		vk.test("later", function() end)`)
	vkscript(t, nil, "test", "--timeout", "1", path).expect(t, 124, ": endless", "\n0 passed, 1 failed")
}

func TestAFailedTestEndsAPlainRun(t *testing.T) {
	t.Parallel()
	path := writeFiles(t, "a_test.lua", `vk.test("sums", function() vk.assert_close(1, 2) end) os.exit(0)`)
	vkscript(t, nil, "run", path).expect(t, 1, "the test 'sums' failed", "got 1, want 2")
}

func TestRunnerWatchesShadersModulesAndNewFiles(t *testing.T) {
	shader := func(value string) string {
		return "#version 450\nlayout(binding = 0) buffer X { uint x; };\nvoid main() { x = " + value + "; }"
	}
	p := startLive(t, "test --watch", "k.comp", shader("1"), "want.lua", "return 2", "a_test.lua", `vk.test("value", function()
		local x = vk.buffer("u32", 1)
		vk.kernel "k.comp" (1, {x = x})
		vk.assert_close(x, (require "want"))
	end)`)
	p.await("0 passed, 1 failed", "waiting")
	p.save("k.comp", shader("oops"))
	p.await("oops", "0 passed, 1 failed", "waiting")
	p.save("k.comp", shader("2"))
	p.await("1 passed, 0 failed", "waiting")
	p.save("want.lua", "return 3")
	p.await("got 2, want 3", "waiting")
	p.save("b_test.lua", `vk.test("new", function() end)`)
	p.await("1 passed, 1 failed", "waiting")
	p.interrupt()
}

func TestJUnitOverwritesNoTest(t *testing.T) {
	t.Parallel()
	const source = `vk.test("a", function() end)`
	path := writeFiles(t, "a_test.lua", source)
	vkscript(t, nil, "test", "--junit", path, path).expect(t, 2, "would overwrite")
	if readText(t, path) != source {
		t.Error("the test file changed")
	}
}
