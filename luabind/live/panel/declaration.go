package panel

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Declaration is a script's description of a parameter. Declarations and values can be compared with ==.
type Declaration struct {
	Name    string  `json:"name"`
	Default any     `json:"default"` // a float64, a bool, a string or a Vector, as are all its values
	Min     Limit   `json:"min"`
	Max     Limit   `json:"max"`
	Step    Limit   `json:"step"`
	Color   bool    `json:"color"`
	Choices Choices `json:"choices,omitempty"`
}

// Limit is a number that may be left out.
type Limit struct {
	Value float64 `json:"value"`
	Given bool    `json:"given"`
}

// Vector is a value of two to four numbers.
type Vector struct {
	numbers [4]float64
	length  int
}

// NewVector returns the vector of these numbers.
func NewVector(numbers []float64) (Vector, error) {
	var v Vector
	if len(numbers) < 2 || len(numbers) > len(v.numbers) {
		return v, fmt.Errorf("a vector has 2 to %d numbers, not %d", len(v.numbers), len(numbers))
	}
	v.length = copy(v.numbers[:], numbers)
	return v, nil
}

// Numbers returns the components.
func (v Vector) Numbers() []float64 { return v.numbers[:v.length] }

// MarshalJSON gives a list.
func (v Vector) MarshalJSON() ([]byte, error) { return json.Marshal(v.Numbers()) }

// Choices lists all the values that a parameter may have. It is JSON text, since a slice could not be compared.
type Choices string

// NewChoices takes finite numbers, strings and booleans.
func NewChoices(values []any) (Choices, error) {
	text, err := json.Marshal(values)
	isVector := func(value any) bool { _, is := value.(Vector); return is }
	if err != nil || len(values) == 0 || slices.ContainsFunc(values, isVector) {
		return "", errors.New("choices must be a list of at least one string, finite number or boolean")
	}
	return Choices(text), nil
}

func (c Choices) values() (values []any) {
	_ = json.Unmarshal([]byte(c), &values) // without choices there is no text, and no values
	return values
}

func (c Choices) texts() (texts []string) {
	for _, value := range c.values() {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

func (d Declaration) validate() error {
	_, isNumber := d.Default.(float64)
	vector, isVector := d.Default.(Vector)
	limited := d.Min.Given || d.Max.Given || d.Step.Given
	switch {
	case d.Choices != "" && (limited || d.Color || isVector):
		return errors.New("choices go with no other option, and with no vector")
	case limited && !isNumber && !isVector:
		return errors.New("min, max and step apply only to numbers")
	case d.Color && vector.length < 3:
		return errors.New("a color is a list of three or four numbers, as in {1, 0.5, 0}")
	case !finite(d.Min.Value) || !finite(d.Max.Value) || !finite(d.Step.Value):
		return errors.New("min, max and step must be finite")
	case d.Step.Given && d.Step.Value <= 0:
		return fmt.Errorf("step must be above 0, got %v", d.Step.Value)
	case d.Min.Given && d.Max.Given && d.Min.Value > d.Max.Value:
		return fmt.Errorf("min %v is above max %v", d.Min.Value, d.Max.Value)
	}
	if err := d.check(d.Default); err != nil {
		return fmt.Errorf("bad default: %w", err)
	}
	return nil
}

// parse reads text as the default's type. Text that is not of that type stays text, for check to refuse.
func (d Declaration) parse(text string) any {
	if i := slices.Index(d.Choices.texts(), text); i >= 0 {
		return d.Choices.values()[i]
	}
	switch fallback := d.Default.(type) {
	case float64:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
	case bool:
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth
		}
	case Vector:
		if d.Color && strings.HasPrefix(text, "#") {
			return parseColor(text, fallback)
		}
		return parseVector(text)
	}
	return text
}

// parseVector reads "1,0.5,0", with or without Lua's braces.
func parseVector(text string) any {
	var numbers []float64
	for part := range strings.SplitSeq(strings.Trim(text, "{} "), ",") {
		number, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil {
			return text
		}
		numbers = append(numbers, number)
	}
	if vector, err := NewVector(numbers); err == nil {
		return vector
	}
	return text
}

// parseColor reads "#rrggbb" or "#rrggbbaa" into color, whose alpha stays if the text has none.
func parseColor(text string, color Vector) any {
	channels, err := hex.DecodeString(text[1:])
	if err != nil || len(channels) < 3 || len(channels) > color.length {
		return text
	}
	for i, channel := range channels {
		color.numbers[i] = float64(channel) / 255
	}
	return color
}

// check refuses a value that the parameter cannot have.
func (d Declaration) check(value any) error {
	if d.Choices != "" {
		if !slices.Contains(d.Choices.values(), value) {
			return spell.Unknown("choice", fmt.Sprint(value), d.Choices.texts())
		}
		return nil
	}
	switch fallback := d.Default.(type) {
	case bool:
		if _, ok := value.(bool); !ok {
			return fmt.Errorf("expected true or false, got '%v'", value)
		}
	case string:
		if _, ok := value.(string); !ok {
			return fmt.Errorf("expected a string, got %v", value)
		}
	case Vector:
		vector, _ := value.(Vector)
		if vector.length != fallback.length {
			return fmt.Errorf("expected %d numbers with commas between them", fallback.length)
		}
		for _, number := range vector.Numbers() {
			if err := d.checkNumber(number); err != nil {
				return err
			}
		}
	default:
		return d.checkNumber(value)
	}
	return nil
}

func (d Declaration) checkNumber(value any) error {
	switch number, ok := value.(float64); {
	case !ok || !finite(number):
		return fmt.Errorf("expected a finite number, got '%v'", value)
	case d.Min.Given && number < d.Min.Value:
		return fmt.Errorf("%v is below the minimum of %v", number, d.Min.Value)
	case d.Max.Given && number > d.Max.Value:
		return fmt.Errorf("%v is above the maximum of %v", number, d.Max.Value)
	}
	return nil
}

// clamp brings a number, or those of a vector, within the limits. Other values stay as they are.
func (d Declaration) clamp(value any) any {
	switch value := value.(type) {
	case float64:
		return d.clampNumber(value)
	case Vector:
		for i, number := range value.Numbers() {
			value.numbers[i] = d.clampNumber(number)
		}
		return value
	}
	return value
}

func (d Declaration) clampNumber(number float64) float64 {
	if d.Min.Given {
		number = max(number, d.Min.Value)
	}
	if d.Max.Given {
		number = min(number, d.Max.Value)
	}
	return number
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
