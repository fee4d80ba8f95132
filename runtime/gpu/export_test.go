package gpu

// MostViews and Views let tests outside the package see how many texel views a buffer has.
const MostViews = mostViews

func (b *Buffer) Views() int { return len(b.views) }
