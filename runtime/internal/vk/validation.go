package vk

import (
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

func synchronizationValidation() *header {
	enabled := vulkan.ValidationFeatureEnableSynchronizationValidation
	features := &validationFeatures{header: header{sType: vulkan.StructureTypeValidationFeatures}, enabledCount: 1, enabled: &enabled}
	return &features.header
}

// listeners maps an instance's handle to the function that takes its validation messages.
var listeners sync.Map

// loadersMistake is the id of a warning that no program can avoid. While a device is created, a loader that is older
// than the driver looks up one of the driver's instance functions as if it were the device's.
const loadersMistake = "WARNING-vkGetDeviceProcAddr-device"

var messageCallback = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, _ uintptr, data *debugUtilsMessengerCallbackData, instance uintptr) uintptr {
		if listener, ok := listeners.Load(instance); ok && (data.id == nil || dynlib.GoString(data.id) != loadersMistake) {
			listener.(func(string))(dynlib.GoString(data.message))
		}
		return 0
	})
})

func (in *Instance) listen(onMessage func(string)) error {
	listeners.Store(in.handle, onMessage)
	info := debugUtilsMessengerCreateInfo{
		header:     header{sType: vulkan.StructureTypeDebugUtilsMessengerCreateInfo},
		severities: uint32(vulkan.DebugUtilsMessageSeverityWarningBit | vulkan.DebugUtilsMessageSeverityErrorBit),
		types:      uint32(vulkan.DebugUtilsMessageTypeValidationBit),
		callback:   messageCallback(), user: in.handle,
	}
	return in.fn.CreateDebugUtilsMessengerEXT.check(in.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&in.messenger)), 0, 0)
}
