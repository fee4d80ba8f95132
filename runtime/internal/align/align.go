// Package align rounds sizes and offsets.
package align

// Up returns the least multiple of step that is not below n.
func Up(n, step int) int { return (n + step - 1) / step * step }
