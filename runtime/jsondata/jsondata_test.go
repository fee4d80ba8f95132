package jsondata

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// goSink makes the values that encoding/json does.
type goSink struct{}

func (goSink) Null() any             { return nil }
func (goSink) Number(x float64) any  { return x }
func (goSink) Text(text string) any  { return text }
func (goSink) Bool(b bool) any       { return b }
func (goSink) List(values []any) any { return append([]any{}, values...) }

func (goSink) Record(names []string, values []any) any {
	record := map[string]any{}
	for i, name := range names {
		record[name] = values[i]
	}
	return record
}

// exactly applies the rule for large integers to what encoding/json decoded.
func exactly(value any) any {
	switch value := value.(type) {
	case json.Number:
		return number[any](string(value), goSink{})
	case []any:
		for i := range value {
			value[i] = exactly(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = exactly(value[name])
		}
	}
	return value
}

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e3, null, {}], "b\u00e9": "\n"}`, `[9007199254740993, true]`, `[NaN]`, `{"a"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := Decode[any](text, goSink{})
		if err != nil || !json.Valid(text) || bytes.Contains(text, []byte(nanLiteral)) {
			return
		}
		decoder, want := json.NewDecoder(bytes.NewReader(text)), any(nil)
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(got, exactly(want)) {
			t.Errorf("%q gives %v, want %v (%v)", text, got, want, err)
		}
	})
}
