package panel

import (
	"slices"
	"testing"
)

// steeredPanel has a picture of 10 by 20 whose pointer the script reads, and a function that runs a frame.
func steeredPanel() (*Panel, func() Pointer) {
	p := New(nil)
	p.Show(Level{Format: Format{Name: "p", Kind: Image, Width: 10, Height: 20}})
	p.Pointer("p", true)
	return p, func() Pointer {
		p.BeginFrame(0)
		p.Pointer("p", true) // a second read in a frame takes nothing away
		return p.Pointer("", true)
	}
}

func TestClicksBetweenTwoFramesGetAFrameEach(t *testing.T) {
	p, frame := steeredPanel()
	p.MovePointer("p", 0, 0, false)
	p.MovePointer("p", 1.9, 2, true)
	p.MovePointer("p", 2, 2, true)
	p.MovePointer("p", 3, 4, false)
	p.MovePointer("p", 5, 5, true)
	p.MovePointer("p", 6, 6, true)
	p.MovePointer("p", -7, 1e300, true)
	want := []Pointer{{1, 2, true, true, 1, 2}, {3, 4, false, false, 1, 2}, {5, 5, true, true, 5, 5}, {0, 19, true, false, 5, 5}, {0, 19, true, false, 5, 5}}
	if got := []Pointer{frame(), frame(), frame(), frame(), frame()}; !slices.Equal(got, want) {
		t.Errorf("the frames saw %v", got)
	}
	p.Join().Leave()
	if frame().Down {
		t.Error("a browser that has gone still holds the button")
	}
}

func TestWaitingClicksAreBounded(t *testing.T) {
	p, frame := steeredPanel()
	for i := range 10_000 {
		p.MovePointer("p", 1, 1, i%2 == 0)
	}
	presses := 0
	for range 1000 {
		if frame().Pressed {
			presses++
		}
	}
	if presses != mostPending/2 || frame().Down {
		t.Errorf("%d presses, and then %+v", presses, frame())
	}
}
