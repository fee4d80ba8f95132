package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	synchronizes = regexp.MustCompile(`\b(barrier|subgroupBarrier|workgroupBarrier|lanes_sync|atomic[A-Z]\w+|Interlocked\w+|Append|\w+GroupSync)\(`)
	inMacro      = regexp.MustCompile(`^#define|\\$`) // its mutants have the line of its use
)

// unreached lists the lines of the files that have a barrier or an atomic operation, but a mutant at none of the places.
func unreached(places []string, patterns ...string) (lines []string) {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			text, _ := os.ReadFile(file)
			for i, line := range strings.Split(string(text), "\n") {
				name := fmt.Sprintf("%s:%d:", filepath.Base(file), i+1)
				if synchronizes.MatchString(line) && !inMacro.MatchString(line) &&
					!slices.ContainsFunc(places, func(place string) bool { return strings.Contains("/"+place, "/"+name) }) {
					lines = append(lines, fmt.Sprint(file, ":", i+1))
				}
			}
		}
	}
	return lines
}
