package shadertoy

import "slices"

// zeroVariables gives each variable that is declared without a value a zero. Browsers do, and many shaders count on
// it, as in `for (float i; i < 9.; i++)`.
func (r *rewriter) zeroVariables(code []*token) {
	for i := 0; i < len(code); i++ {
		switch word := code[i].text; {
		case word == "struct" || word == "uniform":
			i = skipTo(code, i, ";")
		case r.isType(word):
			r.zeroDeclaration(code, i)
		}
	}
}

// zeroDeclaration deals with what follows a type, if that is a list of variables up to a semicolon. A function, a
// parameter or a constructor is not.
func (r *rewriter) zeroDeclaration(code []*token, start int) {
	zeros := map[*token]string{}
	i := skipDimensions(code, start+1)
	simple := i == start+1 && r.isSimpleType(code[start].text)
	for ; isName(at(code, i)) && !r.isType(at(code, i)); i++ {
		name := i
		i = skipDimensions(code, i+1)
		switch {
		case at(code, i) == "=":
			i = skipTo(code, i, ",", ";")
		case slices.Contains(r.macros, code[name].text): // it may stand for anything
		case simple && i == name+1:
			zeros[code[i-1]] = " = " + code[start].text + "(0)"
		case i <= len(code):
			zeros[code[i-1]] = " = {}" // this takes effect once for each call of the function, and not for each turn of a loop
		}
		if at(code, i) != "," {
			break
		}
	}
	if at(code, i) == ";" {
		for t, zero := range zeros {
			t.out += zero
		}
	}
}

func skipDimensions(code []*token, i int) int {
	for at(code, i) == "[" {
		i = skipTo(code, i+1) + 1
	}
	return i
}

// skipTo returns the position of the first of the ends outside any brackets, or of a bracket that closes an earlier one.
func skipTo(code []*token, i int, ends ...string) int {
	for depth := 0; i < len(code); i++ {
		switch code[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth < 0 || depth == 0 && slices.Contains(ends, code[i].text) {
			break
		}
	}
	return i
}
