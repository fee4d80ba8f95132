package expr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

var (
	scalarNames = map[string]layout.Scalar{
		"bool": Bool, "int": I32, "uint": U32, "float": F32, "double": F64,
		"int8_t": layout.I8, "uint8_t": layout.U8, "int16_t": layout.I16, "uint16_t": layout.U16, "int32_t": I32, "uint32_t": U32,
		"int64_t": I64, "uint64_t": U64, "float16_t": layout.F16, "bfloat16_t": layout.BF16, "float32_t": F32, "float64_t": F64,
	}
	matrixName = regexp.MustCompile(`^(d?)mat([2-4])(?:x([2-4]))?$`)
)

// constructor returns what a type's name stands for: the format and number of its components, and a matrix's rows.
func constructor(name string) (format layout.Scalar, count, rows int) {
	format = scalarNames[name]
	if format != 0 {
		return format, 1, 0
	}
	if t := layout.ParseVector(name); t != nil {
		return t.Scalar, t.Len, 0
	}
	match := matrixName.FindStringSubmatch(name)
	if match == nil {
		return 0, 0, 0
	}
	format, rows = F32, int((match[3] + match[2])[0]-'0')
	if match[1] == "d" {
		format = F64
	}
	return format, int(match[2][0]-'0') * rows, rows
}

// construct applies a type's name, as in float(x) or vec3(v.xy, 1).
func (c *checker) construct(tree *syntax) value {
	format, count, rows := constructor(tree.text)
	if format == 0 || tree.kind == arraySyntax && count > 1 {
		fail("an array holds plain numbers, as in float[](1, 2), not '%s'", tree.text)
	}
	// What lies inside a cast is to be of the cast's type, whatever the result is.
	defer set(&c.needsInteger, false)()
	defer set(&c.toInteger, IsInteger(format) && format.Size() >= 4)()
	defer set(&c.leastWidth, map[bool]Type{true: format}[format.Size() == 8])()
	v := value{rows: rows}
	for _, operand := range tree.operands {
		for _, s := range c.check(operand).parts {
			v.parts = append(v.parts, c.narrowTo(s, format))
		}
	}
	switch given := len(v.parts); {
	case tree.kind == arraySyntax && given > 0:
	case given == 1:
		v.parts = slices.Repeat(v.parts, count)
		for i := range v.parts {
			if rows > 0 && i/rows != i%rows { // one number gives a matrix its diagonal
				v.parts[i] = c.narrowTo(derived(c.Whole(I32, 0)), format)
			}
		}
	case given == count || given > count && len(tree.operands) == 1 && rows == 0:
		v.parts = v.parts[:count]
	default:
		fail("%s takes %d numbers, got %d", tree.text, count, given)
	}
	return v
}

func swizzle(v value, letters string) (result value) {
	for _, letter := range letters {
		at := strings.IndexRune("xyzwrgbastpq", letter)
		if at < 0 || at%4 >= len(v.parts) || v.rows > 0 || len(letters) > 4 {
			fail("%s has no member '%s'", v, letters)
		}
		result.parts = append(result.parts, v.parts[at%4])
	}
	return result
}

// component returns a vector's component or a matrix's column. As in a buffer, an index outside gives 0.
func (c *checker) component(v value, index scalar) value {
	if len(v.parts) == 1 {
		fail("only a buffer's name, a vector or a matrix takes an index")
	}
	result := single(derived(c.Whole(I32, 0)))
	if v.parts[0].isBool() {
		result = single(derived(c.Const(Bool, 0)))
	}
	for i, column := range v.columns() {
		here := c.compare("==", index, derived(c.Whole(I32, i)))
		result = each(func(s ...scalar) scalar { return c.choose(s[0], s[1], func(_, _ *Node) *Node { return here }) }, column, result)
	}
	return result
}

// columns returns a matrix's columns, or a vector's components.
func (v value) columns() (columns []value) {
	for column := range slices.Chunk(v.parts, max(v.rows, 1)) {
		columns = append(columns, value{parts: column})
	}
	return columns
}

func (v value) transposed() value {
	if v.rows == 0 {
		fail("a matrix is needed where there is %s", v)
	}
	result := value{rows: len(v.parts) / v.rows}
	for i := range v.parts {
		result.parts = append(result.parts, v.parts[i%result.rows*v.rows+i/result.rows])
	}
	return result
}

// matrixProduct multiplies two matrices, or a matrix and a vector.
func (c *checker) matrixProduct(a, b value) (product value) {
	rows, columns := []value{a}, []value{b}
	if a.rows > 0 {
		rows = a.transposed().columns()
	}
	if b.rows > 0 {
		columns, product.rows = b.columns(), a.rows
	}
	for _, column := range columns {
		for _, row := range rows {
			product.parts = append(product.parts, c.combine("+", c.eachBinary("*", row, column)).scalar())
		}
	}
	return product
}

// cofactor is the signed determinant of a square matrix without one column and one row.
func (c *checker) cofactor(m value, column, row int) scalar {
	minor := value{rows: m.rows - 1}
	for i, s := range m.parts {
		if i/m.rows != column && i%m.rows != row {
			minor.parts = append(minor.parts, s)
		}
	}
	if (column+row)%2 == 1 {
		return c.negate(c.determinant(minor))
	}
	return c.determinant(minor)
}

func (c *checker) determinant(m value) scalar {
	if m.rows*m.rows != len(m.parts) {
		fail("a square matrix is needed where there is %s", m)
	}
	if m.rows == 1 {
		return m.parts[0]
	}
	var terms value
	for row := range m.rows {
		terms.parts = append(terms.parts, c.binary("*", m.parts[row], c.cofactor(m, 0, row)))
	}
	return c.combine("+", terms).scalar()
}

func (c *checker) inverse(m value) value {
	determinant, result := c.determinant(m), value{rows: m.rows}
	for i := range m.parts {
		result.parts = append(result.parts, c.binary("/", c.cofactor(m, i%m.rows, i/m.rows), determinant))
	}
	return result
}
