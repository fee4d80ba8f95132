package shadertoy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ownPrefix begins the names that before.glsl defines, and those that a shader may use but Vulkan's GLSL has taken.
const ownPrefix = "toy_"

var (
	// pieces cuts text into comments, line breaks, space, words and single characters.
	pieces = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)//(?:\\\n|[^\n])*|/\*.*?\*/|\n|(?:[ \t\f\v]|\\\n)+|\w+|.`)
	})
	simpleType = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:float|u?int|bool|[biu]?vec[234]|mat[234](?:x[234])?)$`)
	})

	replaced = map[string]string{
		"out":     "inout",                  // so that the parameter starts as its argument, which has a value
		"mediump": "highp", "lowp": "highp", // as on a desktop's browser
		"discard": ownPrefix + "discarded = true",
	}
	// formerNames are Shadertoy's from before 2017. They are replaced unless the shader has declared them.
	formerNames = map[string]string{"iGlobalTime": "iTime", "iGlobalFrame": "iFrame", "texture2D": ownPrefix + "texture"}
	prefixed    = strings.Fields(`dFdx dFdy fwidth texture gl_FragCoord
		buffer shared precise sampler samplerShadow subpassInput texture1D texture2D texture3D textureCube textureBuffer
		dmat2 dmat3 dmat4`)
	// addedBuiltins are not in WebGL, so a shader may have its own. They get the prefix once it has declared them.
	addedBuiltins = strings.Fields(`fma frexp ldexp bitCount bitfieldExtract bitfieldInsert bitfieldReverse findLSB findMSB
		uaddCarry usubBorrow umulExtended imulExtended packUnorm4x8 packSnorm4x8 unpackUnorm4x8 unpackSnorm4x8
		textureGather textureQueryLod imageLoad imageStore imageSize barrier noise1 noise2 noise3 noise4`)
)

// token is a word or a character. What a rewrite adds goes into out, so that text stays as it was read.
type token struct{ text, out string }

// rewriter makes WebGL's GLSL mean the same to Vulkan. It remembers the names that earlier files declared.
type rewriter struct {
	structs, macros []string
	aliases         []string        // macros that stand for a simple type
	declared        map[string]bool // every name that follows a type
	hasMainImage    bool
}

func withPlainLines(text string) string {
	return strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
}

func (r *rewriter) rewrite(text string) string {
	all, code, directives := split(withPlainLines(text))
	for _, d := range directives {
		r.noteMacro(d)
	}
	r.noteDeclarations(code)
	for _, t := range all {
		r.rename(t)
	}
	r.zeroVariables(code)
	for _, d := range directives {
		// Outside any bracket, a macro's declarations may be the members of a struct.
		if open := slices.IndexFunc(d, func(t *token) bool { return t.text == "{" || t.text == "for" }); open >= 0 {
			r.zeroVariables(d[open:])
		}
	}
	var out strings.Builder
	for _, t := range all {
		out.WriteString(t.out)
	}
	return out.String()
}

// split returns all the pieces of a text; and without space and comments, its code and each preprocessor line.
func split(text string) (all, code []*token, directives [][]*token) {
	inDirective := false
	for _, piece := range pieces().FindAllString(text, -1) {
		t := &token{piece, piece}
		all = append(all, t)
		switch {
		case piece == "\n":
			inDirective = false
		case strings.Trim(piece, " \t\f\v\\\n") == "", strings.HasPrefix(piece, "//"), strings.HasPrefix(piece, "/*"):
		case inDirective:
			directives[len(directives)-1] = append(directives[len(directives)-1], t)
		case piece == "#":
			inDirective, directives = true, append(directives, nil)
		default:
			code = append(code, t)
		}
	}
	return all, code, directives
}

// at is the text of a token, or "" past either end.
func at(tokens []*token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

func (r *rewriter) noteMacro(directive []*token) {
	if at(directive, 0) != "define" {
		return
	}
	r.macros = append(r.macros, at(directive, 1))
	if len(directive) == 3 && r.isSimpleType(at(directive, 2)) {
		r.aliases = append(r.aliases, at(directive, 1))
	}
}

func (r *rewriter) noteDeclarations(code []*token) {
	if r.declared == nil {
		r.declared = map[string]bool{}
	}
	for i, t := range code {
		switch previous := at(code, i-1); {
		case previous == "struct" && isName(t.text):
			r.structs = append(r.structs, t.text)
		case previous == "void" || r.isType(previous):
			r.declared[t.text] = true
		}
	}
}

func (r *rewriter) rename(t *token) {
	r.hasMainImage = r.hasMainImage || t.text == "mainImage"
	switch word := t.text; {
	case replaced[word] != "":
		t.out = replaced[word]
	case formerNames[word] != "" && !r.declared[word] && !slices.Contains(r.macros, word):
		t.out = formerNames[word]
	case slices.Contains(prefixed, word), r.declared[word] && slices.Contains(addedBuiltins, word):
		t.out = ownPrefix + word
	}
}

func (r *rewriter) isSimpleType(word string) bool {
	return simpleType().MatchString(word) || slices.Contains(r.aliases, word)
}

func (r *rewriter) isType(word string) bool {
	return r.isSimpleType(word) || slices.Contains(r.structs, word)
}

func isName(word string) bool {
	return word != "" && (word[0] == '_' || 'a' <= word[0]|' ' && word[0]|' ' <= 'z')
}
