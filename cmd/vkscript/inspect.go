package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// inspectedVulkan is the latest target whose code needs no feature that the shader did not ask for.
const inspectedVulkan = 2

// inspection is what `vkscript inspect` reports.
type inspection struct {
	Entry       string    `json:"entry"`
	EntryPoints []string  `json:"entry_points"`
	LocalSize   [3]uint32 `json:"local_size"`
	// LocalSizeIDs has the specialization id of each axis, or -1.
	LocalSizeIDs      [3]int              `json:"local_size_ids"`
	SharedBytes       int                 `json:"shared_bytes"`
	PushConstantBytes int                 `json:"push_constant_bytes"`
	Arguments         []inspectedArgument `json:"arguments"`
	Constants         []inspectedConstant `json:"constants"`
	Needs             []inspectedNeed     `json:"needs"`
}

type inspectedArgument struct {
	gpu.Argument
	// Blocks has each block that is declared on a buffer's binding, or a push constant's own layout.
	Blocks []inspectedType `json:"layout,omitempty"`
}

type inspectedType struct {
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Offset   int             `json:"offset"` // in the enclosing struct
	Size     int             `json:"size"`   // without an array whose length is open
	Stride   int             `json:"stride,omitempty"`
	RowMajor bool            `json:"row_major,omitempty"`
	Fields   []inspectedType `json:"fields,omitempty"` // of a struct, or of an array's structs
}

type inspectedConstant struct {
	Name    string `json:"name"`
	ID      uint32 `json:"id"`
	Type    string `json:"type"`
	Default string `json:"default"` // as text, since JSON has no infinity and no 64-bit integer
}

type inspectedNeed struct {
	Capability string   `json:"capability"`
	AnyOf      []string `json:"any_of"` // features or extensions; none where no device is known to offer it
}

func inspectCommand(std streams) *cobra.Command {
	flags := shaderFlags{options: shader.Options{Vulkan: inspectedVulkan}}
	command := &cobra.Command{
		Use: "inspect SHADER", Short: "Show a shader's arguments, layouts, constants and needs",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("inspect takes one shader, as in: vkscript inspect blur.comp")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			_, module, err := flags.compile(command.Context(), args[0])
			if err != nil {
				return conclude(std.err, err)
			}
			found, err := inspect(args[0], module, flags.options.Entry)
			if err == nil && flags.asJSON {
				err = printJSON(std.out, found)
			} else if err == nil {
				err = found.print(std.out)
			}
			return conclude(std.err, err)
		},
	}
	flags.addTo(command)
	return command
}

func inspect(path string, module *spirv.Module, entry string) (*inspection, error) {
	reflected, err := module.Reflect(entry, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	found := &inspection{
		Entry: reflected.Entry, EntryPoints: module.EntryPoints(), LocalSize: reflected.LocalSize, LocalSizeIDs: module.LocalSizeIDs(entry),
		SharedBytes: reflected.SharedBytes, Arguments: inspectArguments(reflected), Constants: []inspectedConstant{}, Needs: []inspectedNeed{},
	}
	if reflected.Push != nil {
		found.PushConstantBytes = reflected.Push.Type.Size
	}
	for _, constant := range module.Constants() {
		value := layout.Format(constant.Bytes(), layout.Of(constant.Scalar))
		found.Constants = append(found.Constants, inspectedConstant{constant.Name, constant.ID, constant.Scalar.String(), value})
	}
	for _, need := range reflected.Needs {
		found.Needs = append(found.Needs, inspectedNeed{need.Capability, append([]string{}, need.AnyOf...)})
	}
	return found, nil
}

func inspectArguments(reflected *spirv.Interface) []inspectedArgument {
	list := []inspectedArgument{}
	for i, argument := range gpu.Arguments(reflected) {
		a := inspectedArgument{Argument: argument}
		if i < len(reflected.Bindings) {
			for _, block := range reflected.Bindings[i].Blocks {
				if block.Type != nil {
					a.Blocks = append(a.Blocks, inspectType(layout.Field{Name: block.Name, Type: block.Type}))
				}
			}
		} else if argument.Set < 0 {
			fields := reflected.Push.Type.Fields
			a.Blocks = append(a.Blocks, inspectType(fields[slices.IndexFunc(fields, func(f layout.Field) bool { return f.Name == a.Name })]))
		}
		list = append(list, a)
	}
	return list
}

func inspectType(field layout.Field) inspectedType {
	t := field.Type
	found := inspectedType{Name: field.Name, Type: t.String(), Offset: field.Offset, Size: t.Size, Stride: t.Stride, RowMajor: t.RowMajor}
	for t.Kind == layout.KindArray {
		t = t.Elem
	}
	for _, member := range t.Fields {
		found.Fields = append(found.Fields, inspectType(member))
	}
	return found
}
