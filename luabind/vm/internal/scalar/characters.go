package scalar

// Whitespace is what C's isspace accepts.
const Whitespace = " \t\n\v\f\r"

// IsDigit holds for 0 to 9.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter holds for ASCII letters.
func IsLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// IsWordByte holds for the bytes of a name.
func IsWordByte(c byte) bool { return IsLetter(c) || IsDigit(c) || c == '_' }

// Span returns how many bytes at the start of text pass the test.
func Span(text string, test func(byte) bool) int {
	n := 0
	for n < len(text) && test(text[n]) {
		n++
	}
	return n
}
