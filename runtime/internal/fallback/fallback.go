// Package fallback reads which fast paths the user has turned off.
package fallback

import (
	"os"
	"strings"
)

// Disabled returns the names in $VKSCRIPT_DISABLE, which commas or spaces separate.
func Disabled() []string {
	return strings.Fields(strings.ReplaceAll(os.Getenv("VKSCRIPT_DISABLE"), ",", " "))
}
