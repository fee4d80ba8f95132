package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

// machine is what `vkscript info` reports.
type machine struct {
	Version  string             `json:"version"`
	Instance *gpu.Instance      `json:"instance"`
	Devices  []*gpu.Info        `json:"devices"`
	Default  *int               `json:"default_device"`
	Compiler shader.Description `json:"compiler"`
	// Compilers has that of each language. Only GLSL's, which is also Compiler, is required.
	Compilers map[shader.Language]shader.Description `json:"compilers"`
	Cache     string                                 `json:"cache"`
	// Problems say what is missing for running kernels at all, and how to get it.
	Problems []string `json:"problems"`
}

func infoCommand(std streams) *cobra.Command {
	var asJSON bool
	var like string
	command := &cobra.Command{
		Use: "info", Short: "Show the devices, the shader compilers and the cache", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			host := luabind.NewHost(luabind.HostOptions{Like: like})
			m := survey(host)
			err := host.Close(context.Background())
			if !asJSON {
				m.print(std.out)
			} else if err == nil {
				err = printJSON(std.out, m)
			}
			if err == nil && (len(m.Problems) > 0 || m.Compiler.Kind == "") {
				err = exitUnavailable
			}
			return conclude(std.err, err)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print everything, as JSON")
	registerLike(command, &like)
	return command
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func survey(host *luabind.Host) *machine {
	m := &machine{Version: version, Devices: []*gpu.Info{}, Problems: []string{}, Cache: host.Cache().Dir()}
	m.Compilers = map[shader.Language]shader.Description{}
	for _, language := range shader.Languages {
		m.Compilers[language] = host.Compiler().Describe(language)
	}
	m.Compiler = m.Compilers[shader.GLSL]
	instance, err := host.Instance()
	if err == nil {
		m.Instance, m.Devices = instance, append(m.Devices, instance.Devices()...)
		var chosen *gpu.Info
		chosen, err = instance.Find("")
		if err == nil {
			m.Default = &chosen.Index
		}
	}
	if err != nil {
		m.Problems = append(m.Problems, err.Error())
	}
	return m
}

func (m *machine) print(out io.Writer) {
	line := func(name, format string, args ...any) {
		fmt.Fprintf(out, "%-11s %s\n", name, fmt.Sprintf(format, args...))
	}
	line("vkscript", "%s", m.Version)
	if m.Instance != nil {
		layer := "no validation layer, which only --validate needs"
		if slices.Contains(m.Instance.Layers, "VK_LAYER_KHRONOS_validation") {
			layer = "with the validation layer"
		}
		line("Vulkan", "loader %s, %s", m.Instance.Version, layer)
	}
	for _, problem := range m.Problems {
		line("missing", "%s", problem)
	}
	for _, language := range shader.Languages {
		compiler, label := m.Compilers[language], "compiler"
		if language != shader.GLSL {
			label = "  " + string(language)
		}
		if compiler.Kind != "" {
			line(label, "%s %s (%s)", compiler.Kind, compiler.Version, compiler.Path)
			label = "    note"
		} else if language == shader.GLSL {
			label = "missing"
		}
		for _, problem := range compiler.Problems {
			line(label, "%s", problem)
		}
	}
	if m.Cache == "" {
		m.Cache = "none; set VKSCRIPT_CACHE to a folder"
	}
	line("cache", "%s", m.Cache)
	for _, d := range m.Devices {
		mark := ""
		if m.Default != nil && *m.Default == d.Index {
			mark = ", the default"
		}
		limits := d.Limits
		fmt.Fprintln(out)
		line(fmt.Sprintf("device %d", d.Index), "%s (%s%s)", d.Name, d.Type, mark)
		line("  driver", "%s, Vulkan %s, SPIR-V %s", d.Driver, d.APIVersion, d.SPIRVVersion)
		line("  memory", "%s; a binding takes up to %d MiB", heapsText(d.Memory), limits.MaxStorageBufferRange>>20)
		line("  groups", "%d invocations, %d KiB shared, subgroups of %d, %d bytes of push constants",
			limits.MaxComputeWorkGroupInvocations, limits.MaxComputeSharedMemorySize>>10, d.Subgroup.Size, limits.MaxPushConstantsSize)
		line("  features", "%s", featuresText(d.Features))
	}
}

func heapsText(memory gpu.MemoryInfo) string {
	var heaps []string
	for _, heap := range memory.Heaps {
		where := "on the host"
		if memory.Unified && heap.DeviceLocal {
			where = "unified"
		} else if heap.DeviceLocal {
			where = "on the device"
		}
		heaps = append(heaps, fmt.Sprintf("%.1f GiB %s", float64(heap.Size)/(1<<30), where))
	}
	return strings.Join(heaps, ", ")
}

// featuresText names the features that people choose a device by; --json has them all.
func featuresText(features map[string]bool) string {
	notable := map[string]string{
		"shader_float16": "f16", "shader_bfloat16_type": "bf16", "shader_float64": "f64", "shader_int8": "i8", "shader_int16": "i16",
		"shader_int64": "i64", "shader_buffer_float32_atomic_add": "float atomics", "cooperative_matrix": "cooperative matrices",
		"buffer_device_address": "addresses", "shader_integer_dot_product": "integer dot product", "timestamps": "timestamps",
	}
	maps.DeleteFunc(notable, func(feature, _ string) bool { return !features[feature] })
	return strings.Join(slices.Sorted(maps.Values(notable)), ", ")
}
