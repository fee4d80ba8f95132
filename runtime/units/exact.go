package units

import "fmt"

// ExactBytes words a size that is held against a limit, such as "134217728 bytes (128 MiB)".
func ExactBytes(n int) string {
	if n < 1024 {
		return fmt.Sprintf("%d bytes", n)
	}
	return fmt.Sprintf("%d bytes (%s)", n, Bytes(n))
}
