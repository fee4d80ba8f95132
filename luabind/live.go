package luabind

import (
	"cmp"

	"github.com/vkscript/vkscript/luabind/live/keep"
	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/video"
)

// Live is what vk.keep, vk.loop, vk.param and vk.show share from one version of a script to the next.
// Of the scripts that share one, only one may run at a time. Its fields are optional, and set before any runs.
type Live struct {
	// Panel holds the parameters and pictures.
	Panel *panel.Panel
	// Frames ends each vk.loop after so many; 0 is no limit.
	Frames int
	// OneRun promises that no script will run again, which spares vk.keep its look at captured buffers and files.
	OneRun bool
	// Preview is called at each vk.show, to make sure that someone can look. Without it nothing is shown.
	Preview func() error
	// Reloads tells whether edits to these shader files reach the running kernel by a swap.
	Reloads func(paths []string) bool

	kept         keep.Store
	clocks       []*loopClock // of a version's first loop, its second, and so on
	lastingDraws uint32       // see nextDraw
}

// scriptLive is one script's share of a Live.
type scriptLive struct {
	*Live
	Loops

	scope      *keep.Scope
	building   []*keptInputs               // of the calls of vk.keep that are under way
	asked      map[*keptInputs]bool        // of the values that this run has asked for
	successors map[*gpu.Kernel]*gpu.Kernel // see FollowArguments
	opens      map[string]int              // how often vk.open has had each request
	loops      int                         // that the script has started
	inFrame    bool
	draws      uint32              // see nextDraw
	sites      map[gpu.Site]string // the default names of pictures
	deferred   map[string]deferredPicture
	videos     []*video.Writer // that are open
}

func newScriptLive(shared *Live) *scriptLive {
	l := &scriptLive{
		Live: cmp.Or(shared, &Live{}), successors: map[*gpu.Kernel]*gpu.Kernel{}, asked: map[*keptInputs]bool{},
		opens: map[string]int{}, sites: map[gpu.Site]string{}, deferred: map[string]deferredPicture{},
	}
	l.Between = make(chan func(), 1)
	if l.Panel == nil {
		l.Panel = panel.New(nil)
	}
	return l
}

func liveFunctions() []function {
	return append(previewFunctions(), function{"keep", 2, keepValue}, function{"loop", 2, runLoop})
}

// nextDraw numbers a call of vk.random that has no seed. The count starts again in each run, so a rerun gets the same
// numbers. Calls inside vk.keep or a frame have a count that goes on, since their results outlive the run.
func (l *scriptLive) nextDraw() uint64 {
	series, count := uint64(0), &l.draws
	if l.inFrame || len(l.building) > 0 {
		series, count = 1, &l.lastingDraws
	}
	*count++
	return series<<32 | uint64(*count-1)
}
