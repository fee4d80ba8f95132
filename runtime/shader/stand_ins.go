package shader

import (
	"regexp"
	"slices"
	"strings"
)

// standIn takes the place of an intrinsic that a compiler lacks or gets wrong.
type standIn struct {
	name, macro string
	functions   string // that the macro needs; with a @, once for each length of vector
}

// msad4 adds up how the reference's bytes differ from the source's at four offsets. Bytes of 0 are left out.
var msad4 = standIn{"msad4", " vkscript_msad4", `uint4 vkscript_msad4(uint reference, uint2 source, uint4 sums) {
  uint4 windows = uint4(source.x, (source.xxx >> uint3(8, 16, 24)) | (source.yyy << uint3(24, 16, 8)));
  for (uint shift = 0; shift < 32; shift += 8) {
    int wanted = int((reference >> shift) & 255u);
    if (wanted != 0) sums += uint4(abs(int4((windows >> shift) & 255u) - wanted));
  }
  return sums;
}`}

var ownDefinition = lazyPattern(`#\s*define\s+(\w+)|\w\s+(\w+)\s*\([^()]*\)\s*\{`)

func (p *program) definesItself(name string) bool {
	_, given := p.options.Defines[name]
	return given || slices.Contains(p.namesMatching(ownDefinition()), name)
}

// calls tells whether f calls a function, or has a macro that stands for it.
func (f *file) calls(name string) bool {
	return strings.Contains(f.code, name) && regexp.MustCompile(`\b`+name+`\s*\(|(?m)#\s*define\s+\w+\s+`+name+`\s*$`).MatchString(f.code)
}

// standInsOf returns the text of those for the intrinsics that the shader uses and does not define itself.
func (p *program) standInsOf(all []standIn) (functions, macros string) {
	for _, s := range all {
		if !slices.ContainsFunc(p.files, func(f *file) bool { return f.calls(s.name) }) || p.definesItself(s.name) {
			continue
		}
		lengths := []string{""}
		if strings.Contains(s.functions, "@") {
			lengths = []string{"", "2", "3", "4"}
		}
		for _, length := range lengths {
			functions += strings.ReplaceAll(s.functions, "@", length) + "\n"
		}
		macros += "#define " + s.name + s.macro + "\n"
	}
	return functions, macros
}
