package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// list is the numbers of nested lists, or a lone number.
type list struct {
	numbers []number
	shape   []int
}

func (l *list) dims() []int     { return l.shape }
func (l *list) count() int      { return len(l.numbers) }
func (l *list) at(i int) number { return l.numbers[min(i, len(l.numbers)-1)] }

// sideOf reads a value that is compared with an array, unless it is one itself.
func (t *tally) sideOf(name string, value any, other *Array) (side, error) {
	if array, isArray := value.(*Array); isArray {
		return array, nil
	}
	if hasNames(other.t) && t.Source.Inspect(value).Kind == layout.ValueTable {
		data, shape, err := (&layout.Encoder{Source: t.Source}).EncodeList(other.t, value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return NewArray(data, other.t, shape), nil
	}
	l := &list{}
	return l, l.take(t.Source, name, value, 0)
}

func (l *list) take(source layout.Source, name string, value any, depth int) error {
	v := source.Inspect(value)
	n, isNumber := numberOf(v)
	switch {
	case !isNumber && (v.Kind != layout.ValueTable || v.Keys != v.Len):
		return fmt.Errorf("%s must be made of numbers and lists, but has %s", name, v)
	case isNumber && depth < len(l.shape), !isNumber && depth == len(l.shape) && len(l.numbers) > 0:
		return fmt.Errorf("%s has a number and a list side by side", name)
	case isNumber:
		l.numbers = append(l.numbers, n)
		return nil
	case depth == layout.MaxDims:
		return fmt.Errorf("%s is nested more than %d deep", name, layout.MaxDims)
	case depth == len(l.shape):
		l.shape = append(l.shape, v.Len)
	case l.shape[depth] != v.Len:
		return fmt.Errorf("%s has lists of %d and of %d items side by side", name, l.shape[depth], v.Len)
	}
	for i := range v.Len {
		if err := l.take(source, name, source.Index(value, i), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// walk goes through two tables together.
type walk struct {
	*tally
	path, worst []layout.Key
}

func (t *tally) tables(got, want any) error {
	w := &walk{tally: t}
	if t.Source.Inspect(want).Kind == layout.ValueTable || t.Source.Inspect(got).Kind != layout.ValueTable {
		if err := w.pair(got, want, false); err != nil {
			return err
		}
	} else if err := w.pair(got, want, true); err != nil || t.compared == 0 {
		return cmp.Or(err, errNothing)
	}
	return t.verdict(func() string { return pathText(w.worst) })
}

// pair compares two values; with everywhere, want is the one number for all of got.
func (w *walk) pair(got, want any, everywhere bool) error {
	a, b := w.Source.Inspect(got), w.Source.Inspect(want)
	x, gotNumber := numberOf(a)
	y, wantNumber := numberOf(b)
	switch {
	case gotNumber && wantNumber:
		if w.add(x, y) {
			w.worst = append(w.worst[:0], w.path...)
		}
		return nil
	case a.Kind != layout.ValueTable || b.Kind != layout.ValueTable && !everywhere:
		return w.failf("got %s, want %s; numbers, tables of them, buffers and images can be compared", a, b)
	case len(w.path) == layout.MaxDims:
		return fmt.Errorf("the tables are nested more than %d deep", layout.MaxDims)
	case everywhere:
		return w.Source.Each(got, func(key layout.Key, item any) error { return w.under(key, item, want, true) })
	case a.Len != b.Len:
		return w.failf("got %d items, want %d", a.Len, b.Len)
	case a.Keys != a.Len || b.Keys != b.Len:
		return w.byKey(got, want)
	}
	for i := range a.Len {
		if err := w.under(layout.Key{Index: i + 1, IsIndex: true}, w.Source.Index(got, i), w.Source.Index(want, i), false); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) byKey(got, want any) error {
	wanted := map[layout.Key]any{}
	err := w.Source.Each(want, func(key layout.Key, item any) error { wanted[key] = item; return nil })
	if err == nil {
		err = w.Source.Each(got, func(key layout.Key, item any) error {
			match, found := wanted[key]
			if !found {
				return w.failf("got %s, which is not wanted", pathText([]layout.Key{key}))
			}
			delete(wanted, key)
			return w.under(key, item, match, false)
		})
	}
	if err == nil && len(wanted) > 0 {
		var missing []string
		for key := range wanted {
			missing = append(missing, pathText([]layout.Key{key}))
		}
		err = w.failf("%s is wanted and missing", slices.Min(missing))
	}
	return err
}

func (w *walk) under(key layout.Key, got, want any, everywhere bool) error {
	w.path = append(w.path, key)
	err := w.pair(got, want, everywhere)
	w.path = w.path[:len(w.path)-1]
	return err
}

func (w *walk) failf(format string, args ...any) error {
	if len(w.path) == 0 {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("at %s: %s", pathText(w.path), fmt.Sprintf(format, args...))
}

// pathText gives a table's own keys; lists count from 1, as in Lua.
func pathText(path []layout.Key) string {
	var text strings.Builder
	for _, key := range path {
		if key.IsIndex {
			fmt.Fprintf(&text, "[%d]", key.Index)
		} else {
			text.WriteString("." + key.Name)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}
