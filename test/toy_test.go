package test

import (
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// mainImage wraps statements, which set O from U. A level is a 255th.
func mainImage(body string) string {
	return "const float LEVEL = 1. / 255.;\nvoid mainImage(out vec4 O, in vec2 U) {\n" + body + "\n}\n"
}

func toyIn(t *testing.T, dir string, env []string, args string) outcome {
	t.Helper()
	return inFolder(t, dir, env, strings.Fields("toy image.glsl --validate "+args)...)
}

// expectToy renders a toy, and compares the colour of each pixel, counted from the bottom left.
func expectToy(t *testing.T, dir string, env []string, args string, want func(x, y int) [3]int) {
	t.Helper()
	toyIn(t, dir, env, "-o out.png --size 13x7 "+args).expect(t, 0)
	picture := must(png.Decode(strings.NewReader(readText(t, filepath.Join(dir, "out.png")))))
	for i := range 13 * 7 {
		x, y := i%13, i/13
		r, g, b, a := picture.At(x, 6-y).RGBA()
		if got := [3]int{int(r >> 8), int(g >> 8), int(b >> 8)}; got != want(x, y) || a != 0xffff {
			t.Fatalf("%s: the pixel at %d, %d is %v with an alpha of %d, want %v", args, x, y, got, a, want(x, y))
		}
	}
}

func toyFolder(t *testing.T, image string, others ...string) string {
	return filepath.Dir(writeFiles(t, append([]string{"image.glsl", image}, others...)...))
}

func TestToyUniforms(t *testing.T) {
	t.Parallel()
	dir := toyFolder(t, mainImage(`bool right = iResolution == vec3(13, 7, 1) && U == gl_FragCoord.xy && iMouse == vec4(0) &&
		iTimeDelta == .25 && iFrameRate == 4. && iDate.x > 2000. && iChannelTime[3] == iGlobalTime && texture2D(iChannel2, U) == vec4(0);
		O = vec4(2. * U, right ? iTime * 4. + float(100 * iFrame) : 0., 0) * LEVEL;`))
	expectToy(t, dir, nil, "--time 3 --fps 4 --frames 3", func(x, y int) [3]int { return [3]int{2*x + 1, 2*y + 1, 214} })
}

func TestToyDerivatives(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		dir := toyFolder(t, mainImage(`float product = floor(U.x) * floor(U.y);
			O.r = fwidth(vec3(0, 0, -3. * U.x + 4. * U.y)).z + 10. * dFdx(dFdy(product));
			if (U.x > 4.) O.gb = vec2(dFdx(product), dFdy(vec2(product)).y);
			O *= LEVEL;`))
		expectToy(t, dir, env, "", func(x, y int) [3]int {
			if x < 4 {
				return [3]int{17, 0, 0}
			}
			return [3]int{17, y, x}
		})
	})
}

// WebGL zeroes variables, and leaves free some words that Vulkan's GLSL has taken.
func TestToyKeepsWebGLsRules(t *testing.T) {
	t.Parallel()
	dir := toyFolder(t, "\ufeff"+strings.ReplaceAll(`precision mediump float;
		#define V vec3
		#define TWICE for (float j; j < 2.; j++)
		#define PARAMETERS float a, float b
		#define MEMBERS float near, far;
		struct Hit { MEMBERS vec2 at[2]; };
		float total, shared = 1., buffer[2];
		float sum(PARAMETERS);
		float fma(float a, float b, float c) { return 5.; }
		uint bitCount(uint n) { return 1u; }
		void addOne(out float x) { x += shared; }
		`+mainImage(`Hit hit; float list[3], step = min(1., 2.), /* none */ count;
			for (int i; i < 3; i++) { V v; TWICE for (int k; k < 2; k++) v++; total += v.y; }
			addOne(count);
			O += vec4(total + hit.far + hit.at[1].x + list[2] + buffer[1], count + step, sum(fma(0., 0., 0.), float(bitCount(7u))), 0) * LEVEL;
			if (U.x < 1.) discard;`)+`float sum(PARAMETERS) { return a + b; } // no line break`, "\n", "\r\n"))
	toyIn(t, dir, nil, "-o out.png --size 13x7").expect(t, 0)
	picture := must(png.Decode(strings.NewReader(readText(t, filepath.Join(dir, "out.png")))))
	if got := fmt.Sprint(picture.At(0, 3), picture.At(1, 3)); got != "{0 0 0 0} {12 2 6 255}" {
		t.Errorf("the pixels are %s", got)
	}
}

func TestToyBuffersAndChannels(t *testing.T) {
	t.Parallel()
	dir := toyFolder(t, mainImage(`O = vec4(AT(iChannel0).r, AT(iChannel1).r, AT(iChannel1).g, 0) * LEVEL;`),
		"common.glsl", "#define AT(channel) texelFetch(channel, ivec2(U), 0)",
		"a.glsl", mainImage(`O = vec4(AT(iChannel0).r + 1., 1e6, 0, 0);`),
		"b.glsl", mainImage(`O = vec4(AT(iChannel1).r + AT(iChannel0).r, floor(U.y) + AT(iChannel0).g - 1e6, 0, 0);`))
	const tabs = "--common common.glsl --buffer-a a.glsl --buffer-b b.glsl --frames 4 "
	expectToy(t, dir, nil, tabs, func(_, y int) [3]int { return [3]int{4, 1 + 2 + 3 + 4, y} })
	expectToy(t, dir, nil, tabs+"--channel0 image=buffer-b --channel1 image=buffer-b,nearest", func(_, y int) [3]int { return [3]int{10, 10, y} })

	var file strings.Builder
	photo := image.NewGray(image.Rect(0, 0, 1, 2))
	photo.SetGray(0, 0, color.Gray{Y: 200}) // its top
	_ = png.Encode(&file, photo)
	dir = toyFolder(t, mainImage(`O = vec4(texture(iChannel3, vec2(.5, .75)).b, texture(iChannel3, vec2(.5, 1.25)).g, iChannelResolution[3].y * LEVEL, 0);`),
		"a,b.png", file.String())
	for options, want := range map[string][3]int{"": {200, 0, 2}, ",clamp": {200, 200, 2}, ",noflip,nearest": {0, 200, 2}} {
		expectToy(t, dir, nil, "--channel3 a,b.png"+options, func(int, int) [3]int { return want })
	}
}

func TestToyChoosesMipLevels(t *testing.T) {
	t.Parallel()
	// Stripes of one texel are grey from level 1 on, which is where two texels fall on a pixel.
	dir := toyFolder(t, mainImage(`vec2 at = (floor(U) + .25) / iChannelResolution[0].xy;
		O = 200. * LEVEL * vec4(texture(iChannel0, 2. * at).r, texture(iChannel0, at, 1.).r, texture(iChannel0, vec2(0)).r, 0);`),
		"a.glsl", mainImage(`O = vec4(int(U.x) % 2);`))
	toyIn(t, dir, nil, "--buffer-a a.glsl --channel0 buffer-a,mipmap --size 16x16 -o out.png").expect(t, 0)
	picture := must(png.Decode(strings.NewReader(readText(t, filepath.Join(dir, "out.png")))))
	if got := fmt.Sprint(picture.At(3, 12)); got != "{100 100 0 255}" {
		t.Errorf("the pixel is %s", got)
	}
}

func TestToyRecordsAVideo(t *testing.T) {
	t.Parallel()
	dir := toyFolder(t, mainImage(`O = vec4(10. * iTime * LEVEL);`))
	toyIn(t, dir, nil, "-o out.gif --size 4x4 --fps 2").expect(t, 0)
	movie := must(gif.DecodeAll(strings.NewReader(readText(t, filepath.Join(dir, "out.gif")))))
	if got := fmt.Sprint(len(movie.Image), movie.Delay[0], movie.Image[9].At(0, 0)); got != "10 50 {45 45 45 255}" {
		t.Errorf("the frames, the delay and the last colour are %s", got)
	}
}

func TestToyErrorsNameTheUsersFiles(t *testing.T) {
	t.Parallel()
	dir := toyFolder(t, mainImage("float x; O = vec4(fwidth(true));"), "common.glsl", "\nfloat f() { return oops; }", "empty.glsl", "")
	for args, want := range map[string]string{
		"--frames 1":                      "image.glsl:3: 'fwidth' : no matching overloaded function found\n    float x; O = vec4(fwidth(true));",
		"--frames 1 --common common.glsl": "common.glsl:2: 'oops'",
		"--buffer-a absent.glsl":          "absent.glsl: no such file",
	} {
		if output := toyIn(t, dir, nil, args).expect(t, 1, want).stderr; strings.Contains(output, "toy:") {
			t.Errorf("the error tells of the built-in script: %s", output)
		}
	}
	inFolder(t, dir, nil, "toy", "empty.glsl", "--frames", "1").expect(t, 1, "empty.glsl has no function 'void mainImage")
	for args, want := range map[string]string{
		"--channel0 buffer-c": "there is no --buffer-c", "-o image.glsl": "-o takes a picture", "--size 5": "1280x720", "--fps -1": "--fps must",
	} {
		toyIn(t, dir, nil, args).expect(t, 2, want)
	}
}

func TestToyIsSteeredAndReloaded(t *testing.T) {
	// The buffer keeps the first press, and a key's toggle. Its picture of 1 by 4 is four equal pixels.
	const remember = `O = texelFetch(iChannel0, ivec2(0), 0); if (iMouse.w > 0. && O.x == 0.) O.xy = 2. * iMouse.zw;
		O.z = texelFetch(iChannel1, ivec2(65, 2), 0).r;`
	show := func(gain string) string {
		return mainImage("O = texelFetch(iChannel0, ivec2(0), 0) * LEVEL * " + gain + ";")
	}
	c := connectPreview(startLive(t, "toy image.glsl --buffer-a a.glsl --channel1 keyboard --size 1x4",
		"image.glsl", show("1."), "a.glsl", mainImage(remember)))
	expect := func(pixel string) { c.untilPicture("image", strings.Repeat(pixel+"\xff", 4)) }
	expect("\x00\x00\x00") // the pointer is ignored until there is a picture
	c.until(func() bool { return len(c.status.Keys) > 50 })
	for _, down := range []string{"true", "false"} {
		c.ask(`{"do": "point", "name": "image", "x": 0, "y": 1, "down": ` + down + `}`)
		c.ask(`{"do": "key", "name": "a", "down": ` + down + `}`)
	}
	expect("\x01\x05\x01")
	c.save("image.glsl", show("oops"))
	c.await("image.glsl:3:", "keeps running")
	c.save("image.glsl", show("2."))
	expect("\x02\x0a\x02")
	c.save("a.glsl", mainImage("O = texelFetch(iChannel0, ivec2(0), 0); if (iFrame == 0) O += 3.;"))
	expect("\x06\x06\x06")
	c.interrupt()
}

func TestToyExample(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "ink.png")
	toyIn(t, "../examples/shadertoy", nil, "--common common.glsl --buffer-a ink.glsl --frames 3 -o "+out).expect(t, 0)
	if size := must(os.Stat(out)).Size(); size < 5000 {
		t.Errorf("the picture has %d bytes, as a blank one would", size)
	}
}
