package luabind

import (
	"errors"
	"slices"

	"github.com/vkscript/vkscript/runtime/video"
)

func createVideo(c call) int {
	path, opts := c.dataPath(c.Get(1)), c.options(c.Get(2), "fps")
	if opts.has("fps") && opts.number("fps") == 0 {
		c.expected("fps", "above 0", opts.get("fps"))
	}
	c.script.opts.OnWrite(path)
	movie, err := video.Create(path, video.Options{FPS: opts.number("fps")})
	c.check(err)
	c.script.live.videos = append(c.script.live.videos, movie)
	return c.made(videoClass, movie, nil)
}

func defineVideo() definition {
	self := func(c call) *video.Writer { return object[*video.Writer](c, "self", c.Get(1), "a video") }
	return definition{
		name: "Video", kind: "video",
		methods: []function{
			{"add", 2, func(c call) int { return c.self(self(c).Add(c.waiting(), c.resource("frame", c.Get(2)))) }},
			{"close", 1, func(c call) int {
				movie, l := self(c), c.script.live
				l.videos = slices.DeleteFunc(l.videos, func(open *video.Writer) bool { return open == movie })
				c.check(movie.Close())
				return 0
			}},
		},
	}
}

// closeVideos completes those that the script has left open.
func (s *Script) closeVideos() (err error) {
	for _, movie := range s.live.videos {
		if failure := movie.Close(); !errors.Is(failure, video.ErrNoFrames) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
