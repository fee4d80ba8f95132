// Package jsondata converts between JSON text and the values of a host language, such as Lua's tables.
//
// Objects keep the order of their keys. An integer that a float64 cannot hold decodes to its digits as text, as one
// that is read from a buffer does.
package jsondata

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Sink makes the values of a host language.
type Sink[V any] interface {
	layout.Sink[V]
	Null() V
}

// Decode returns the one value that the text holds.
func Decode[V any](text []byte, sink Sink[V]) (value V, err error) {
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return value, err
	}
	value, err = decodeAll(text, sink)
	if err != nil {
		return decodeAll(withoutPythonWords(text), sink)
	}
	return value, nil
}

// nanLiteral is a valid number that stands in for NaN. No writer spells zero so.
const nanLiteral = "-0e-0999"

// withoutPythonWords makes numbers of the NaN and Infinity that Python's json module writes, and that JSON lacks.
func withoutPythonWords(text []byte) []byte {
	numbers := map[string]string{"NaN": nanLiteral, "Infinity": "1e999"}
	stringOrWord := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\bNaN\b|\bInfinity\b`)
	return stringOrWord.ReplaceAllFunc(text, func(match []byte) []byte {
		if number, isWord := numbers[string(match)]; isWord {
			return []byte(number)
		}
		return match
	})
}

func decodeAll[V any](text []byte, sink Sink[V]) (V, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	value, err := decode(decoder, sink)
	offset := decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	switch rest := bytes.TrimLeft(text[min(offset, int64(len(text))):], " \t\r\n"); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return value, errors.New("the file is cut short")
	case err != nil:
		return value, fmt.Errorf("line %d: %w", lineOf(text, rest), err)
	case len(rest) > 0:
		return value, fmt.Errorf("line %d: more follows the value; a JSON file holds only one", lineOf(text, rest))
	}
	return value, nil
}

// lineOf returns the line on which the rest of a text starts.
func lineOf(text, rest []byte) int { return 1 + bytes.Count(text[:len(text)-len(rest)], []byte{'\n'}) }

// decode reads the next value. The decoder refuses those nested more than 10,000 deep.
func decode[V any](decoder *jsontext.Decoder, sink Sink[V]) (none V, err error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return none, err
	}
	switch token.Kind() {
	case 'n':
		return sink.Null(), nil
	case 't', 'f':
		return sink.Bool(token.Bool()), nil
	case '"':
		return sink.Text(token.String()), nil
	case '0':
		return number(token.String(), sink), nil
	}
	isObject := token.Kind() == '{'
	var names []string
	var values []V
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		if isObject {
			name, err := decoder.ReadToken()
			if err != nil {
				return none, err
			}
			names = append(names, name.String())
		}
		value, err := decode(decoder, sink)
		if err != nil {
			return none, err
		}
		values = append(values, value)
	}
	_, err = decoder.ReadToken()
	if isObject {
		return sink.Record(names, values), err
	}
	return sink.List(values), err
}

func number[V any](literal string, sink Sink[V]) V {
	if literal == nanLiteral {
		return sink.Number(math.NaN())
	}
	x, _ := strconv.ParseFloat(literal, 64) // one that is too large is infinite, as in Python and JavaScript
	isInteger := !strings.ContainsAny(literal, ".eE")
	if math.Abs(x) >= 1<<53 && isInteger && strconv.FormatFloat(x, 'f', 0, 64) != literal {
		return sink.Text(literal)
	}
	return sink.Number(x)
}

// FromGo converts what encoding/json decodes to, and Go's integers, by the same rules as Decode.
func FromGo[V any](value any, sink Sink[V]) V {
	switch value := value.(type) {
	case nil:
		return sink.Null()
	case bool:
		return sink.Bool(value)
	case string:
		return sink.Text(value)
	case float64:
		return sink.Number(value)
	case []any:
		values := make([]V, len(value))
		for i, item := range value {
			values[i] = FromGo(item, sink)
		}
		return sink.List(values)
	case map[string]any:
		names, values := slices.Sorted(maps.Keys(value)), make([]V, len(value))
		for i, name := range names {
			values[i] = FromGo(value[name], sink)
		}
		return sink.Record(names, values)
	}
	return number(fmt.Sprint(value), sink)
}
