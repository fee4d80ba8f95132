package gpu

import "github.com/vkscript/vkscript/runtime/layout"

// Outputs returns, as raw bytes, each whole buffer that the commands write and that outlives them. It leaves out images,
// and buffers that are reached only by address.
func (c *CommandBuffer) Outputs() (outputs []*Buffer) {
	c.dev.mu.Lock()
	defer c.dev.mu.Unlock()
	seen := map[*storage]bool{}
	for _, o := range c.ops {
		for _, a := range o.appendAccesses(nil) {
			if s := a.Memory; a.Writes() && !seen[s] && s.image == nil && !s.scratch && !s.freed && s.size > 0 {
				seen[s] = true
				outputs = append(outputs, &Buffer{resource{s.whole()}, layout.Raw, []int{s.size}, s.size})
			}
		}
	}
	return outputs
}
