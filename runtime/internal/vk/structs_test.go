package vk

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// structs has a value of each type in structs.go.
var structs = []any{
	applicationInfo{}, instanceCreateInfo{}, layerProperties{}, extensionProperties{}, deviceQueueCreateInfo{},
	deviceCreateInfo{}, physicalDeviceFeatures2{}, physicalDeviceProperties2{}, physicalDeviceDriverProperties{},
	physicalDeviceSubgroupProperties{}, physicalDeviceSubgroupSizeControlProperties{}, physicalDevicePushDescriptorProperties{},
	physicalDeviceMaintenance3Properties{}, physicalDeviceMaintenance4Properties{}, physicalDeviceRobustness2Properties{},
	imageFormatProperties{}, physicalDeviceFloatControlsProperties{}, physicalDeviceMemoryProperties2{}, physicalDeviceMemoryBudgetProperties{}, queueFamilyProperties{},
	cooperativeMatrixProperties{}, formatProperties2{}, bufferMemoryRequirementsInfo2{},
	memoryRequirements2{}, memoryDedicatedRequirements{}, memoryAllocateInfo{}, memoryAllocateFlagsInfo{},
	memoryDedicatedAllocateInfo{}, mappedMemoryRange{}, bufferDeviceAddressInfo{}, imageSubresourceRange{},
	imageViewCreateInfo{}, imageViewUsageCreateInfo{}, descriptorSetLayoutBinding{}, descriptorSetLayoutCreateInfo{},
	pushConstantRange{}, pipelineLayoutCreateInfo{}, descriptorUpdateTemplateEntry{}, descriptorUpdateTemplateCreateInfo{},
	specializationMapEntry{}, specializationInfo{}, pipelineShaderStageCreateInfo{},
	pipelineShaderStageRequiredSubgroupSizeCreateInfo{}, computePipelineCreateInfo{}, descriptorPoolSize{},
	descriptorPoolCreateInfo{}, descriptorSetAllocateInfo{}, commandBufferBeginInfo{}, bufferCopy{}, bufferImageCopy{},
	memoryBarrier{}, bufferMemoryBarrier{}, imageMemoryBarrier{}, submitInfo{}, timelineSemaphoreSubmitInfo{},
	semaphoreCreateInfo{}, semaphoreTypeCreateInfo{}, semaphoreWaitInfo{}, calibratedTimestampInfo{}, debugUtilsLabel{},
	debugUtilsObjectNameInfo{}, debugUtilsMessengerCreateInfo{}, debugUtilsMessengerCallbackData{}, validationFeatures{},
	pipelineExecutableInfo{}, pipelineExecutableStatistic{},
}

// vulkanHeader is vulkan_core.h: the Vulkan SDK's if there is one, and else the older one that goki is built on.
type vulkanHeader struct {
	folder  string
	text    string
	members map[string][]member // by struct
}

type member struct {
	typ, name string
	pointer   bool
	array     bool
}

func readHeader(t *testing.T) vulkanHeader {
	folder := filepath.Join(os.Getenv("VULKAN_SDK"), "include")
	if os.Getenv("VULKAN_SDK") == "" {
		folder = strings.TrimSpace(run(t, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/goki/vulkan"))
	}
	text, err := os.ReadFile(filepath.Join(folder, "vulkan", "vulkan_core.h"))
	if err != nil {
		t.Fatal(err)
	}
	h := vulkanHeader{folder, string(text), map[string][]member{}}
	line := regexp.MustCompile(`(\w+)(\*?)(?: const\*)? +(\w+)(\[.*)?;`)
	for _, found := range regexp.MustCompile(`typedef struct (\w+) \{([^}]*)\}`).FindAllStringSubmatch(h.text, -1) {
		for _, m := range line.FindAllStringSubmatch(found[2], -1) {
			h.members[found[1]] = append(h.members[found[1]], member{m[1], m[3], m[2] != "", m[4] != ""})
		}
	}
	return h
}

func run(t *testing.T, command ...string) string {
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, output)
	}
	return string(output)
}

// find returns the header's name for a struct, which may have a vendor's suffix, or "".
func (h vulkanHeader) find(name string) string {
	for _, suffix := range []string{"", "KHR", "EXT"} {
		if full := "Vk" + strings.ToUpper(name[:1]) + name[1:] + suffix; h.members[full] != nil {
			return full
		}
	}
	return ""
}

// printScalars writes C that prints the offset and size of each scalar in a struct, which path names.
func (h vulkanHeader) printScalars(c *strings.Builder, name, path string) {
	for _, m := range h.members[name] {
		item, counter := path+"."+m.name, fmt.Sprint("i", len(path))
		if m.array {
			fmt.Fprintf(c, "for (size_t %s = 0; %[1]s < sizeof %[2]s / sizeof *%[2]s; %[1]s++) ", counter, item)
			item += "[" + counter + "]"
		}
		c.WriteString("{ ")
		if h.members[m.typ] != nil && !m.pointer {
			h.printScalars(c, m.typ, item)
		} else {
			fmt.Fprintf(c, `printf(" %%d+%%d", (int)((char *)&%s - (char *)&s), (int)sizeof %[1]s);`, item)
		}
		c.WriteString(" }\n")
	}
}

// scalars lists the same of a Go type. It stops at a field that is tagged as opaque, and tells whether it did.
func scalars(t reflect.Type, offset uintptr) (text string, stopped bool) {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("vk") == "opaque" {
				return text, true
			}
			part, _ := scalars(field.Type, offset+field.Offset)
			text += part
		}
	case reflect.Array:
		for i := range t.Len() {
			part, _ := scalars(t.Elem(), offset+uintptr(i)*t.Elem().Size())
			text += part
		}
	default:
		text = fmt.Sprintf(" %d+%d", offset, t.Size())
	}
	return text, false
}

// usedEarly is a struct that goki's copy of the header refers to without declaring it.
const usedEarly = "VkAccelerationStructureCaptureDescriptorDataInfoEXT"

func TestStructsHaveTheHeadersSizesAndOffsets(t *testing.T) {
	h := readHeader(t)
	var (
		c     strings.Builder
		types []reflect.Type
	)
	fmt.Fprintf(&c, "typedef struct %s %[1]s;\n", usedEarly)
	c.WriteString("#include <stdio.h>\n#include <vulkan/vulkan_core.h>\nint main(void) {\n")
	for _, value := range structs {
		name := h.find(reflect.TypeOf(value).Name())
		if _, isMatrix := value.(MatrixShape); name == "" && isMatrix {
			t.Logf("%T is newer than this header; set VULKAN_SDK to check it too", value)
			continue
		} else if name == "" {
			t.Fatalf("the header has no struct for %T", value)
		}
		types = append(types, reflect.TypeOf(value))
		fmt.Fprintf(&c, "{ %s s; printf(\"%%d:\", (int)sizeof s);\n", name)
		h.printScalars(&c, name, "s")
		c.WriteString("puts(\"\"); }\n")
	}
	c.WriteString("}\n")
	source, program := filepath.Join(t.TempDir(), "layout.c"), filepath.Join(t.TempDir(), "layout.exe")
	if err := os.WriteFile(source, []byte(c.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, append(strings.Fields(run(t, "go", "env", "CC")), "-I", h.folder, "-o", program, source)...)
	lines := strings.Split(run(t, program), "\n")
	for i, goType := range types {
		text, opaque := scalars(goType, 0)
		got, want := fmt.Sprintf("%d:%s", goType.Size(), text), strings.TrimSpace(lines[i])
		if got != want && (!opaque || !strings.HasPrefix(want, got+" ")) {
			t.Errorf("%s, as size: offset+size ...\n  Go: %.300s\n  C:  %.300s", goType, got, want)
		}
	}
}

func TestEveryStructIsTested(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if file != "structs.go" {
			if regexp.MustCompile(`(?m)^\t+header$`).Match(text) {
				t.Errorf("%s lays out a Vulkan struct, which belongs in structs.go", file)
			}
			continue
		}
		for _, found := range regexp.MustCompile(`(?m)^\t(\w+) +struct`).FindAllStringSubmatch(string(text), -1) {
			if !slices.ContainsFunc(structs, func(value any) bool { return reflect.TypeOf(value).Name() == found[1] }) {
				t.Errorf("%s is not in the list of structs", found[1])
			}
		}
	}
}

// A struct of features is known by its number alone, and a feature by its place in it.
func TestFeaturesAreWhereTheHeaderHasThem(t *testing.T) {
	h, checked := readHeader(t), 0
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	byPlainName := map[string][]member{}
	for name, members := range h.members {
		byPlainName[plain(name)] = members
	}
	for i, group := range featureGroups {
		found := regexp.MustCompile(fmt.Sprintf(`VK_STRUCTURE_TYPE_(\w+) = %d,`, group.sType)).FindStringSubmatch(h.text)
		if found == nil || group.extension == "VK_KHR_portability_subset" {
			continue // it is newer than this header, or in vulkan_beta.h
		}
		members := h.members["VkPhysicalDeviceFeatures"]
		if i > 0 {
			members = byPlainName["vk"+plain(found[1])]
			members = members[min(2, len(members)):] // after sType and pNext
		}
		for place, name := range strings.Fields(group.names) {
			name = strings.TrimSuffix(name, "_nv")
			if name != "-" && (place >= len(members) || plain(members[place].name) != plain(name)) {
				t.Errorf("%s is not member %d of %s", name, place, found[1])
			}
		}
		checked++
	}
	if checked < len(featureGroups)/2 {
		t.Errorf("the header has only %d of %d structs", checked, len(featureGroups))
	}
}
