package memory

import "github.com/vkscript/vkscript/runtime/internal/vk"

// MostTexelViews bounds the views that a buffer keeps, since it may be bound through ever new slices.
const MostTexelViews = 256

// TexelViews are views through which ranges of buffers are bound as texels.
type TexelViews map[texelKey]vk.BufferView

type texelKey struct {
	buffer       vk.Buffer
	format       vk.Format
	offset, size int
}

// TexelView returns a view of part of a buffer, which it keeps in views. A recording has its own; with nil, the buffer
// keeps the view until it is released or [Pool.LimitTexelViews] is called.
func (p *Pool) TexelView(a *Allocation, format vk.Format, offset, size int, views TexelViews) (vk.BufferView, error) {
	if views == nil {
		if a.texelViews == nil {
			a.texelViews = TexelViews{}
		}
		views = a.texelViews
	}
	key := texelKey{a.Buffer, format, offset, size}
	if views[key] == 0 {
		view, err := p.driver.NewBufferView(a.Buffer, format, offset, size)
		if err != nil {
			return 0, err
		}
		views[key] = view
	}
	return views[key], nil
}

// LimitTexelViews gives up a buffer's views if it has too many. Every command that uses one must have been recorded.
func (p *Pool) LimitTexelViews(a *Allocation) {
	if len(a.texelViews) > MostTexelViews {
		p.dropTexelViews(a)
	}
}

func (p *Pool) dropTexelViews(a *Allocation) {
	if views := a.texelViews; views != nil {
		a.texelViews = nil
		p.queues.AfterLastUse(&a.History, func() { p.DestroyTexelViews(views) })
	}
}

// DestroyTexelViews destroys views that the device is done with.
func (p *Pool) DestroyTexelViews(views TexelViews) {
	for _, view := range views {
		p.driver.DestroyBufferView(view)
	}
}

// ImageView returns a view that lives as long as the image does.
func (p *Pool) ImageView(a *Allocation, spec vk.ViewSpec) (vk.ImageView, error) {
	if view := a.imageViews[spec]; view != 0 {
		return view, nil
	}
	view, err := p.driver.NewImageView(a.Image, spec)
	if err != nil {
		return 0, err
	}
	if a.imageViews == nil {
		a.imageViews = map[vk.ViewSpec]vk.ImageView{}
	}
	a.imageViews[spec] = view
	return view, nil
}
