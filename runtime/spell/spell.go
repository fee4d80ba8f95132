// Package spell words the error for a name that is not among the known ones.
package spell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// mostListed keeps a message to one line when there are many known names.
const mostListed = 20

// Nearest returns the known name that name most likely misspells, or "".
func Nearest(name string, known []string) string {
	best, allowed := "", (len(name)+2)/3
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if max(len(name)-len(candidate), len(candidate)-len(name)) > allowed {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance == 2 && sameLetters(name, candidate) {
			distance = 1 // two letters typed in the wrong order are one slip
		}
		if distance <= allowed && distance < max(len(name), len(candidate)) {
			best, allowed = candidate, distance-1
		}
	}
	return best
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// Unknown returns an error such as "unknown option 'nmae'; did you mean 'name'?".
// Without a near name it lists the known ones.
func Unknown(what, name string, known []string) error {
	message := fmt.Sprintf("unknown %s '%s'", what, name)
	if near := Nearest(name, known); near != "" {
		return fmt.Errorf("%s; did you mean '%s'?", message, near) //nolint:staticcheck // a question
	}
	if len(known) == 0 || len(known) > mostListed {
		return errors.New(message)
	}
	return fmt.Errorf("%s; expected one of: %s", message, strings.Join(slices.Sorted(slices.Values(known)), ", "))
}
