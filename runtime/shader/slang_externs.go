package shader

import (
	"fmt"
	"math"
	"strconv"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// externConstant matches a constant that Slang takes from another module. Its groups are the type and the name.
var externConstant = lazyPattern(`\bextern\s+static\s+const\s+(int|uint|float|bool)\s+(\w+)[^;\n]*;`)

var externTypes = map[string]layout.Scalar{"int": layout.I32, "uint": layout.U32, "float": layout.F32, "bool": layout.Bool}

// setExterns gives extern constants their values from Options.Constants: in place in the main source, and by the text
// that it returns for those of imported modules.
func (p *program) setExterns() (exports string, set []spirv.Constant, err error) {
	isSet := map[string]bool{}
	for _, f := range p.files {
		for _, match := range externConstant().FindAllStringSubmatchIndex(f.code, -1) {
			typ, name := f.code[match[2]:match[3]], f.code[match[4]:match[5]]
			value, given := p.options.Constants[name]
			if !given || isSet[name] {
				continue
			}
			bits, err := layout.ScalarBits(externTypes[typ], layout.Go.Inspect(value))
			if err != nil {
				return "", nil, p.fault("constant '%s': %v", name, err)
			}
			definition := fmt.Sprintf("export static const %s %s = %s;", typ, name, slangLiteral(typ, uint32(bits)))
			if f == p.files[0] {
				f.edits = append(f.edits, edit{match[0], match[1], definition})
			} else {
				exports += definition + "\n"
			}
			isSet[name], set = true, append(set, spirv.Constant{Name: name, Scalar: externTypes[typ], Bits: bits})
		}
	}
	return exports, set, nil
}

func slangLiteral(typ string, bits uint32) string {
	switch typ {
	case "float":
		return strconv.FormatFloat(float64(math.Float32frombits(bits)), 'e', -1, 64)
	case "int":
		return fmt.Sprint(int32(bits))
	case "bool":
		return fmt.Sprint(bits != 0)
	default:
		return fmt.Sprint(bits, "u")
	}
}
