// Package units writes numbers for people: measured amounts with three digits and a fitting unit, and lists.
package units

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Time returns a time such as "1.25 ms".
func Time(d time.Duration) string {
	return scaled(float64(d), 1000, "ns", "µs", "ms", "s")
}

// Bytes returns a size such as "1.50 MiB".
func Bytes(n int) string { return scaled(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB") }

// Flops returns a rate such as "52.0 TFLOP/s".
func Flops(perSecond float64) string {
	return scaled(perSecond/1e6, 1000, "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s")
}

// Bandwidth returns a rate such as "2950 GB/s". It keeps one unit, since that is how memory is compared.
func Bandwidth(bytesPerSecond float64) string { return scaled(bytesPerSecond/1e9, 0, "GB/s") }

// List returns a shape or a position as scripts write it, such as "{2, 3}".
func List(numbers []int) string {
	return strings.NewReplacer("[", "{", "]", "}", " ", ", ").Replace(fmt.Sprint(numbers))
}

func scaled(amount, step float64, names ...string) string {
	whole := amount == float64(int64(amount))
	for ; amount >= step-0.5 && len(names) > 1; names = names[1:] {
		amount, whole = amount/step, false
	}
	if amount >= 99.95 || whole {
		return strconv.FormatFloat(amount, 'f', 0, 64) + " " + names[0]
	}
	_, exponent, _ := strings.Cut(strconv.FormatFloat(amount, 'e', 2, 64), "e")
	power, _ := strconv.Atoi(exponent) // 0 for a NaN
	return strconv.FormatFloat(amount, 'f', 2-power, 64) + " " + names[0]
}
