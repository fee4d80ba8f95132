// Package compare tells whether two sets of numbers are close, and words the worst mismatch.
//
// A number is close to the wanted one where |got - want| <= atol + rtol * |want|. An infinity is close only to
// itself, and NaN to nothing.
package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

// Options says how values are read and how close they must be.
type Options struct {
	// Source reads the values that are not an *Array.
	Source layout.Source
	// Relative and Absolute replace the tolerances that the types give.
	Relative, Absolute *float64
}

// Close returns nil where got is close to want. Each is an *Array, or a number or table of the options' source.
// A lone number stands for every position of the other side.
func Close(got, want any, opts Options) error {
	for _, given := range []*float64{opts.Relative, opts.Absolute} {
		if given != nil && !(*given >= 0 && *given <= math.MaxFloat64) {
			return fmt.Errorf("a tolerance must be a finite number from 0, got %v", *given)
		}
	}
	t := &tally{Options: opts}
	gotArray, _ := got.(*Array)
	wantArray, _ := want.(*Array)
	if gotArray == nil && wantArray == nil {
		return t.tables(got, want)
	}
	gotSide, err := t.sideOf("got", got, wantArray)
	if err != nil {
		return err
	}
	wantSide, err := t.sideOf("want", want, gotArray)
	if err != nil {
		return err
	}
	if gotArray == nil {
		return t.sides(gotSide, wantSide, wantArray)
	}
	return t.sides(gotSide, wantSide, gotArray)
}

// side is one of the two values, as a flat run of numbers.
type side interface {
	// dims is nil for a lone number.
	dims() []int
	count() int
	at(i int) number
}

// sides compares two flat runs of numbers. A mismatch is named by its position in the array.
func (t *tally) sides(got, want side, array *Array) error {
	count := array.count()
	switch a, b := got.dims(), want.dims(); {
	case a == nil || b == nil:
		if count == 0 {
			return errNothing
		}
	case got.count() != want.count():
		return fmt.Errorf("got %d numbers, want %d", got.count(), want.count())
	case len(a) > 1 && len(b) > 1 && !slices.Equal(a[:min(len(a), len(b))], b[:min(len(a), len(b))]):
		return fmt.Errorf("got the shape %s, want %s", units.List(a), units.List(b))
	}
	worst := 0
	for i := range count {
		if t.add(got.at(i), want.at(i)) {
			worst = i
		}
	}
	return t.verdict(func() string { return array.position(worst) })
}

var errNothing = errors.New("one side is empty, so there is nothing to compare with the number")

// tally counts mismatches and keeps the worst.
type tally struct {
	Options
	compared, wrong int

	got, want number // the worst pair
	excess    float64
	allowed   tolerance
}

// add compares a pair, and tells whether it is the worst so far.
func (t *tally) add(got, want number) bool {
	t.compared++
	if got.value == want.value && got.rest == want.rest {
		return false
	}
	allowed := toleranceFor(got, want)
	if t.Relative != nil {
		allowed.relative = *t.Relative
	}
	if t.Absolute != nil {
		allowed.absolute = *t.Absolute
	}
	excess := distance(got, want) - (allowed.absolute + allowed.relative*math.Abs(want.value))
	if excess <= 0 {
		return false
	}
	if math.IsNaN(excess) {
		excess = math.Inf(1)
	}
	t.wrong++
	if excess <= t.excess {
		return false
	}
	t.got, t.want, t.excess, t.allowed = got, want, excess, allowed
	return true
}

func (t *tally) verdict(position func() string) error {
	if t.wrong == 0 {
		return nil
	}
	pair := fmt.Sprintf("got %s, want %s (off by %.3g, with rtol %.3g and atol %.3g)",
		t.got, t.want, distance(t.got, t.want), t.allowed.relative, t.allowed.absolute)
	if math.IsNaN(t.got.value) || math.IsNaN(t.want.value) {
		pair = fmt.Sprintf("got %s, want %s (nan is close to nothing)", t.got, t.want)
	}
	where := position()
	switch {
	case where == "":
		return errors.New(pair)
	case t.wrong == 1:
		return fmt.Errorf("1 of %d numbers differs, at %s: %s", t.compared, where, pair)
	default:
		return fmt.Errorf("%d of %d numbers differ; the worst is at %s: %s", t.wrong, t.compared, where, pair)
	}
}
