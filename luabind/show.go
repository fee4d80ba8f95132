package luabind

import (
	"cmp"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// deferredPicture was shown in a frame that nobody looked at. It is copied only if no later one replaces it.
type deferredPicture struct {
	format panel.Format
	value  lua.LValue
}

func showPicture(c call) int {
	value := c.Get(1)
	resource := c.memoryOf("value", value)
	var shown panel.Value = resource
	if view := notPlain(value); view != nil {
		shown = view // which is copied only for a picture that is published
	}
	opts := c.options(c.Get(2), "name", "as", "channel", "range", "labels")
	style := panel.Style{As: panel.Kind(opts.text("as")), Channel: c.channel(opts.get("channel")), Labels: opts.texts("labels")}
	if opts.has("range") {
		style.Range = c.numbers("range", opts.get("range"))
	}
	format, err := panel.FormatOf(shown, style)
	c.check(err)
	format.Name = cmp.Or(opts.text("name"), resource.Name())
	if c.script.runsLate() {
		c.failf("a picture cannot be recorded into a command buffer or shown in a fused function; show it afterwards")
	}
	if resource.Freed() {
		c.failf("%s was freed", shown.Signature())
	}
	l := c.script.live
	if l.Preview == nil {
		return 0
	}
	c.script.VM.EndWatches() // the preview keeps the picture
	c.check(l.Preview())
	if format.Name == "" {
		format.Name = c.defaultPictureName()
	}
	l.Panel.NoteShown(format.Name, resource)
	delete(l.deferred, format.Name)
	switch {
	case l.Panel.Wants(format.Name):
		c.check(c.publish(format, value, gpu.MemoryReadback))
	case l.inFrame && len(l.deferred) < panel.MostViews:
		l.deferred[format.Name] = deferredPicture{format, value}
	default:
		c.check(c.publish(format, value, gpu.MemoryDevice))
	}
	return 0
}

// channel unpacks a channel's position or letter; -1 stands for all.
func (c call) channel(value lua.LValue) int {
	if _, isLetter := value.(lua.LString); isLetter {
		return c.choice("channel", value, []string{"r", "g", "b", "a"})
	}
	return c.optionalCount("channel", value, -1)
}

// defaultPictureName numbers the calling lines in order of their first use, so that moving them changes no name.
func (c call) defaultPictureName() string {
	var site gpu.Site
	site.File, site.Line = vm.Where(c.LState)
	sites := c.script.live.sites
	if sites[site] == "" {
		sites[site] = fmt.Sprint("view ", len(sites)+1)
	}
	return sites[site]
}

func (c call) publish(format panel.Format, value lua.LValue, memory gpu.Memory) error {
	resource, _ := userValue(value).(gpu.Resource)
	if view := notPlain(value); view != nil {
		plain, err := c.library(view).Plain(view)
		if err != nil {
			return err
		}
		resource = plain
	}
	return c.script.live.Panel.Capture(c.recorderOn(resource.Device()).Labelled("vk.show"), format, resource, memory)
}

// publishDeferred shows the pictures that were put off: all of them, or those that are wanted by now.
func (c call) publishDeferred(all bool) {
	l := c.script.live
	for name, picture := range l.deferred {
		if all || l.Panel.Wants(name) {
			delete(l.deferred, name)
			_ = c.publish(picture.format, picture.value, gpu.MemoryReadback) // one that was freed since is a dropped frame
		}
	}
}
