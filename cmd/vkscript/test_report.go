package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vkscript/vkscript/luabind/live"
)

type testCase struct {
	name    string
	took    time.Duration
	failure error
}

// testSuite is the tests of one file.
type testSuite struct {
	path   string
	took   time.Duration
	cases  []testCase
	failed int
}

// testReport prints results as they come, and keeps them.
type testReport struct {
	out     io.Writer
	verbose bool
	suites  []testSuite
}

func (r *testReport) add(suite *testSuite, test testCase) {
	suite.cases = append(suite.cases, test)
	if test.failure != nil {
		suite.failed++
		fmt.Fprintf(r.out, "FAIL  %s: %s\n      %s\n", suite.path, test.name, strings.ReplaceAll(live.Report(test.failure), "\n", "\n      "))
	} else if r.verbose {
		fmt.Fprintf(r.out, "pass  %s: %s (%.3f s)\n", suite.path, test.name, test.took.Seconds())
	}
}

func (r *testReport) finish(suite testSuite) {
	r.suites = append(r.suites, suite)
	if suite.failed > 0 {
		fmt.Fprintf(r.out, "FAIL  %s (%d of %d failed, %.2f s)\n", suite.path, suite.failed, len(suite.cases), suite.took.Seconds())
	} else if len(suite.cases) > 0 {
		fmt.Fprintf(r.out, "ok    %s (%d passed, %.2f s)\n", suite.path, len(suite.cases), suite.took.Seconds())
	}
}

func (r *testReport) totals() (passed, failed int) {
	for _, suite := range r.suites {
		passed, failed = passed+len(suite.cases)-suite.failed, failed+suite.failed
	}
	return passed, failed
}

// junitNode is any element of JUnit's format; what does not apply is left out.
type junitNode struct {
	XMLName  xml.Name
	Name     string `xml:"name,attr,omitempty"`
	Class    string `xml:"classname,attr,omitempty"`
	Tests    *int   `xml:"tests,attr"`
	Failures *int   `xml:"failures,attr"`
	Time     string `xml:"time,attr,omitempty"`
	Message  string `xml:"message,attr,omitempty"`
	Text     string `xml:",chardata"`
	Children []junitNode
}

func (r *testReport) junit() junitNode {
	timed := func(element, name string, took time.Duration) junitNode {
		return junitNode{XMLName: xml.Name{Local: element}, Name: name, Time: fmt.Sprintf("%.3f", took.Seconds())}
	}
	passed, failed := r.totals()
	root := junitNode{XMLName: xml.Name{Local: "testsuites"}, Tests: new(passed + failed), Failures: &failed}
	for _, suite := range r.suites {
		file := timed("testsuite", filepath.ToSlash(suite.path), suite.took)
		file.Tests, file.Failures = new(len(suite.cases)), &suite.failed
		for _, test := range suite.cases {
			node := timed("testcase", test.name, test.took)
			node.Class = file.Name
			if test.failure != nil {
				node.Children = []junitNode{{XMLName: xml.Name{Local: "failure"}, Message: test.failure.Error(), Text: live.Report(test.failure)}}
			}
			file.Children = append(file.Children, node)
		}
		root.Children = append(root.Children, file)
	}
	return root
}

func (r *testReport) writeJUnit(path string) error {
	text, err := xml.MarshalIndent(r.junit(), "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	return nil
}
