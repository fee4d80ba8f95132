package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// setStructs binds a list of Slang's structs that hold resources. Slang makes an array of descriptors of each resource,
// named as in "layers.weights", and an array of smaller structs of the values.
func (b *binder) setStructs(name string, list any, length int) error {
	var values *signature.Member
	if p, found := b.code.Params[name]; found && p.Member != signature.WholeBlock && b.code.Members[p.Member].Type.Elem != nil {
		values = &b.code.Members[p.Member]
		if values.Type.Len != length {
			return fmt.Errorf("expected a list of %d, got one of %d", values.Type.Len, length)
		}
		if err := b.markGiven(p.Member); err != nil {
			return err
		}
	}
	resources := map[string][]any{}
	for i := range length {
		if err := b.setStruct(name, values, i, b.encoder.Source.Index(list, i), resources); err != nil {
			return fmt.Errorf("[%d]: %w", i+1, err)
		}
	}
	for path, items := range resources {
		p := b.code.Params[path]
		if count := b.code.Slots[p.Slot].Count; len(items) != length || count != 0 && count != length {
			return fmt.Errorf("expected %d of '%s', one in each struct, got %d", max(count, length), path, len(items))
		}
		if b.given[p.Slot] {
			return errGivenTwice
		}
		b.given[p.Slot] = true
		for i, item := range items {
			if err := b.addDescriptor(p, new(b.encoder.Source.Inspect(item))); err != nil {
				return fmt.Errorf("[%d]: '%s': %w", i+1, path, err)
			}
		}
	}
	return nil
}

// setStruct writes one struct's values, and adds its resources to those of the others.
func (b *binder) setStruct(name string, values *signature.Member, index int, table any, resources map[string][]any) error {
	if v := b.encoder.Source.Inspect(table); v.Kind != layout.ValueTable {
		return fmt.Errorf("expected a table, got %s", v)
	}
	var missing []layout.Field
	if values != nil {
		missing = slices.Clone(values.Type.Elem.Fields)
	}
	err := b.encoder.Source.Each(table, func(key layout.Key, value any) error {
		if key.IsIndex {
			return errors.New("it holds resources, so its members go by name")
		}
		if i := slices.IndexFunc(missing, func(f layout.Field) bool { return key.Matches(f.Name) }); i >= 0 {
			field := missing[i]
			missing = slices.Delete(missing, i, i+1)
			return b.encoder.Encode(b.op.data[values.Offset+index*values.Type.Stride+field.Offset:], field.Type, value)
		}
		var known []string
		for _, slot := range b.code.Slots {
			path := slot.Blocks[0].Name
			if resource, isInside := strings.CutPrefix(path, name+"."); isInside && key.Matches(resource) {
				resources[path] = append(resources[path], value)
				return nil
			} else if isInside {
				known = append(known, resource)
			}
		}
		for _, field := range missing {
			known = append(known, field.Name)
		}
		return spell.Unknown("member", key.Name, known)
	})
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("missing member '%s'", missing[0].Name)
	}
	return err
}
