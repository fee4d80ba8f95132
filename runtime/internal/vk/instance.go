package vk

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// What can be missing on a machine.
var (
	ErrNoLoader = errors.New("the Vulkan loader is not installed")
	ErrNoDriver = errors.New("no Vulkan driver is installed")
	ErrNoLayer  = errors.New("the Khronos validation layer is not installed")
)

const (
	validationLayer = "VK_LAYER_KHRONOS_validation"
	debugUtils      = "VK_EXT_debug_utils"
	portability     = "VK_KHR_portability_enumeration"
)

// Version is a packed Vulkan version.
type Version uint32

// The versions that the runtime tells apart.
const (
	Version11 Version = 1<<22 | 1<<12
	Version12 Version = 1<<22 | 2<<12
	Version13 Version = 1<<22 | 3<<12
)

// Minor is the x of 1.x.
func (v Version) Minor() int { return int(v >> 12 & 0x3ff) }

func (v Version) patch() int { return int(v & 0xfff) }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v>>22&0x7f, v.Minor(), v.patch()) }

// Instance is a VkInstance.
type Instance struct {
	Version    Version
	Layers     []string // installed
	Extensions []string // available

	handle       uintptr
	borrowed     bool
	apiVersion   Version // the highest that may be used
	layerVersion Version // of the validation layer, when it is on
	names        bool    // whether objects and commands can be named
	messenger    uint64
	fn           struct {
		GetDeviceProcAddr, CreateDevice, EnumeratePhysicalDevices, EnumerateDeviceExtensionProperties,
		GetPhysicalDeviceFeatures2, GetPhysicalDeviceProperties2, GetPhysicalDeviceMemoryProperties2,
		GetPhysicalDeviceQueueFamilyProperties, GetPhysicalDeviceImageFormatProperties, GetPhysicalDeviceFormatProperties2,
		GetPhysicalDeviceCooperativeMatrixPropertiesKHR,
		CreateDebugUtilsMessengerEXT, DestroyDebugUtilsMessengerEXT, SetDebugUtilsObjectNameEXT,
		CmdBeginDebugUtilsLabelEXT, CmdEndDebugUtilsLabelEXT proc
	}
}

// loader is vkGetInstanceProcAddr. goki's own loader wants a file that only development packages have.
var loader = sync.OnceValues(func() (proc, error) {
	names := map[string][]string{
		"windows": {"vulkan-1.dll"},
		"darwin":  {"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib", "libMoltenVK.dylib"},
	}[runtime.GOOS]
	if names == nil {
		names = []string{"libvulkan.so.1"}
	}
	library, err := dynlib.Open(names...)
	if err != nil {
		return proc{}, fmt.Errorf("%w (%w)", ErrNoLoader, err)
	}
	entry, err := library.Symbol("vkGetInstanceProcAddr")
	if err != nil {
		return proc{}, fmt.Errorf("%w (%w)", ErrNoLoader, err)
	}
	vulkan.SetGetInstanceProcAddr(as[unsafe.Pointer](entry))
	return proc{address: entry}, vulkan.Init()
})

// goki keeps one table of functions for the whole process. It is filled from the first instance, which is safe because
// the loader's core functions serve every instance.
var gokiTable sync.Once

// resolve fills a struct of procs, each field with the function of its name.
func resolve(table any, lookup proc, handle uintptr) {
	fields := reflect.ValueOf(table).Elem()
	for i := range fields.NumField() {
		fields.Field(i).Set(reflect.ValueOf(find(lookup, handle, "vk"+fields.Type().Field(i).Name)))
	}
}

func find(lookup proc, handle uintptr, name string) proc {
	return proc{name, uintptr(lookup.call(handle, uintptr(unsafe.Pointer(dynlib.CString(name))), 0, 0, 0, 0))}
}

func extensionNames(ask func(*uint32, unsafe.Pointer) error) ([]string, error) {
	found, err := enumerate(extensionProperties{}, ask)
	names := make([]string, len(found))
	for i := range found {
		names[i] = dynlib.GoString(&found[i].name[0])
	}
	slices.Sort(names)
	return names, err
}

// NewInstance creates an instance. With onMessage it runs the validation layer, synchronization checks included.
func NewInstance(onMessage func(string)) (*Instance, error) {
	lookup, err := loader()
	if err != nil {
		return nil, err
	}
	in := &Instance{apiVersion: Version13}
	if err := in.survey(lookup); err != nil {
		return nil, err
	}
	application := applicationInfo{header: header{sType: vulkan.StructureTypeApplicationInfo}, engine: dynlib.CString("vkscript"), apiVersion: in.apiVersion}
	info := instanceCreateInfo{header: header{sType: vulkan.StructureTypeInstanceCreateInfo}, application: &application}

	var extensions []string
	in.names = slices.Contains(in.Extensions, debugUtils)
	if in.names {
		extensions = append(extensions, debugUtils)
	}
	if slices.Contains(in.Extensions, portability) {
		extensions, info.flags = append(extensions, portability), uint32(vulkan.InstanceCreateEnumeratePortabilityBit)
	}
	if onMessage == nil {
		in.layerVersion = 0
	} else {
		if in.layerVersion == 0 || !in.names {
			return nil, ErrNoLayer
		}
		extensions = append(extensions, "VK_EXT_validation_features")
		info.layerCount, info.layers = 1, first(cStrings([]string{validationLayer}))
		info.chain(synchronizationValidation())
	}
	info.extensionCount, info.extensions = uint32(len(extensions)), first(cStrings(extensions))

	result, err := find(lookup, 0, "vkCreateInstance").try(uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&in.handle)), 0, 0, 0)
	if result == vulkan.ErrorIncompatibleDriver {
		return nil, ErrNoDriver
	} else if err != nil {
		return nil, err
	}
	in.bind(lookup)
	if onMessage != nil {
		if err := in.listen(onMessage); err != nil {
			in.Destroy()
			return nil, err
		}
	}
	return in, nil
}

// BorrowInstance uses an application's instance, made for the given version, and never destroys it.
func BorrowInstance(handle uintptr, apiVersion Version) (*Instance, error) {
	lookup, err := loader()
	if err != nil {
		return nil, err
	}
	in := &Instance{handle: handle, borrowed: true, Version: apiVersion, apiVersion: min(apiVersion, Version13)}
	in.bind(lookup)
	return in, nil
}

func (in *Instance) bind(lookup proc) {
	resolve(&in.fn, lookup, in.handle)
	// InitInstance fails only without the entry point, which loader has set.
	gokiTable.Do(func() { _ = vulkan.InitInstance(as[vulkan.Instance](in.handle)) })
}

// survey asks the loader for its version, layers and extensions.
func (in *Instance) survey(lookup proc) error {
	version := find(lookup, 0, "vkEnumerateInstanceVersion")
	if version.address == 0 {
		return fmt.Errorf("%w in version 1.1 or later", ErrNoLoader)
	}
	if err := version.check(uintptr(unsafe.Pointer(&in.Version)), 0, 0, 0, 0, 0); err != nil {
		return err
	}
	in.apiVersion = min(in.apiVersion, in.Version&^0xfff)
	layers, err := enumerate(layerProperties{}, func(count *uint32, items unsafe.Pointer) error {
		return find(lookup, 0, "vkEnumerateInstanceLayerProperties").check(uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0, 0, 0)
	})
	if err != nil {
		return err
	}
	for i := range layers {
		name := dynlib.GoString(&layers[i].name[0])
		in.Layers = append(in.Layers, name)
		if name == validationLayer {
			in.layerVersion = layers[i].spec
		}
	}
	in.Extensions, err = extensionNames(func(count *uint32, items unsafe.Pointer) error {
		return find(lookup, 0, "vkEnumerateInstanceExtensionProperties").check(0, uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0, 0)
	})
	return err
}

// Handle is the VkInstance.
func (in *Instance) Handle() uintptr { return in.handle }

// Validating tells whether the validation layer is on.
func (in *Instance) Validating() bool { return in.layerVersion != 0 }

// Destroy ends the instance. Some NVIDIA drivers crash at exit without it.
func (in *Instance) Destroy() {
	if in.borrowed {
		return
	}
	if in.messenger != 0 {
		in.fn.DestroyDebugUtilsMessengerEXT.call(in.handle, uintptr(in.messenger), 0, 0, 0, 0)
	}
	listeners.Delete(in.handle)
	vulkan.DestroyInstance(as[vulkan.Instance](in.handle), nil)
}
