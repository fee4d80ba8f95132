package luabind

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/devices"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/spell"
)

// device is a gpu.Device in one Lua state, where it always has the same value.
type device struct {
	*gpu.Device
	value   *lua.LUserData
	main    *recorder
	fields  *lua.LTable    // its Info
	library *array.Library // once it is needed

	// These are for a device from vk.open, which is closed once the script has no value of it left.
	lease  *devices.Lease
	anchor *lua.LTable // holds value. Each of the device's objects has it as its Env, and so keeps the device open
}

func (s *Script) deviceFor(d *gpu.Device) *device {
	if known := s.devices[d].Value(); known != nil {
		return known
	}
	wrapped := &device{Device: d, lease: s.host.devices.LeaseOf(d)}
	s.devices[d] = weak.Make(wrapped)
	wrapped.value = s.wrap(deviceClass, wrapped)
	if wrapped.lease != nil {
		wrapped.anchor = vm.NewList([]lua.LValue{wrapped.value})
	} else {
		s.unleased = append(s.unleased, wrapped)
	}
	wrapped.main = s.newStream(d.Stream())
	return wrapped
}

// anchorOf returns what keeps an object's device open, or nil.
func (s *Script) anchorOf(object any) *lua.LTable {
	if owned, ok := object.(interface{ Device() *gpu.Device }); ok {
		return s.deviceFor(owned.Device()).anchor
	}
	return nil
}

// anchorToMaker is for objects that cannot tell their device, such as a submission. It is that of the object whose
// method made them, or else the current one.
func (c call) anchorToMaker(made *lua.LUserData) {
	if lease := leaseOf(c.Get(1)); lease != nil {
		made.Env = c.script.deviceFor(lease.Device).anchor
	} else if current := c.script.device; current != nil && current.lease != nil {
		made.Env = current.anchor
	}
}

// leaseOf returns the lease that a value holds, or nil.
func leaseOf(value lua.LValue) *devices.Lease {
	data, ok := value.(*lua.LUserData)
	if !ok {
		return nil
	}
	d, isDevice := userValue(data).(*device)
	if !isDevice && data.Env != nil {
		d, isDevice = userValue(data.Env.RawGetInt(1)).(*device)
	}
	if !isDevice {
		return nil
	}
	return d.lease
}

// device returns the current device, which is opened at its first use.
func (c call) device() *device {
	s := c.script
	if s.device == nil {
		c.label = ""
		d, err := s.host.devices.Default(gpu.Options{OneQueue: s.needsOneQueue()})
		c.check(err)
		s.device = s.deviceFor(d)
	}
	return s.device
}

// onDevice runs fn with argument 1 as the current device, and the other arguments moved down.
func (c call) onDevice(fn func() int) int {
	s, previous := c.script, c.script.device
	s.device = object[*device](c, "self", c.Get(1), "a device")
	defer func() { s.device = previous }()
	c.Remove(1)
	return fn()
}

func defineDevice() definition {
	self := func(c call) *device { return object[*device](c, "self", c.Get(1), "a device") }
	methods := []function{
		{"close", 1, func(c call) int { c.check(self(c).Close(c.waiting())); return 0 }},
	}
	for _, f := range deviceFunctions() {
		methods = append(methods, function{f.name, f.maxArgs + 1, func(c call) int { return c.onDevice(func() int { return f.run(c) }) }})
	}
	return definition{
		name: "Device", kind: "device", methods: methods,
		operators: []function{
			{"__tostring", 1, func(c call) int {
				info := self(c).Info()
				return c.push(lua.LString("device " + strconv.Itoa(info.Index) + ": " + info.Name + " (" + info.Type + ")"))
			}},
		},
		missing: func(c call, key lua.LValue) lua.LValue {
			name, _ := key.(lua.LString)
			if slices.Contains(deviceFields(), string(name)) {
				return c.deviceField(self(c), string(name))
			}
			return nil
		},
	}
}

func deviceFields() (names []string) {
	for field := range reflect.TypeFor[gpu.Info]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (c call) deviceField(d *device, name string) lua.LValue {
	if name == "memory" && d.Err() == nil { // budgets change
		memory := d.Info().Memory
		heaps, err := d.Heaps()
		c.check(err)
		memory.Heaps = heaps
		return c.tableOf(memory)
	}
	if d.fields == nil {
		d.fields = c.closeInfo(c.tableOf(d.Info()))
	}
	return d.fields.RawGetString(name)
}

// closeInfo makes a misspelt limit or feature an error, where nil would quietly take a script's other branch.
func (c call) closeInfo(info *lua.LTable) *lua.LTable {
	for field, noun := range map[string]string{"limits": "limit", "features": "feature", "subgroup": "subgroup field"} {
		table, metatable := info.RawGetString(field).(*lua.LTable), newTable()
		metatable.RawSetString("__index", c.script.newFunction("", function{"__index", 2, func(c call) int {
			var known []string
			vm.Each(table, func(key, _ lua.LValue) { known = append(known, key.String()) })
			return c.failf("%w", spell.Unknown(noun, c.Get(2).String(), known))
		}}))
		table.Metatable = metatable
	}
	return info
}

func deviceQueries() []function {
	return []function{
		{"sync", 1, func(c call) int { return c.push(lua.LBool(c.waitUpTo(c.Get(1), c.device().Sync))) }},
		{"trim", 0, func(c call) int { c.check(c.device().Trim(c.waiting())); return 0 }},
		{"stats", 0, func(c call) int {
			return c.push(c.tableOf(struct {
				gpu.Stats
				Compiles int64 `json:"compiles"`
			}{c.device().Stats(), c.script.host.kernels.Compiles()}))
		}},
	}
}

func instanceFunctions() []function {
	instance := func(c call) *gpu.Instance {
		c.label = ""
		in, err := c.script.host.Instance()
		c.check(err)
		return in
	}
	return []function{
		{"instance", 0, func(c call) int { return c.push(c.tableOf(instance(c))) }},
		{"devices", 0, func(c call) int {
			devices := c.tableOf(instance(c).Devices())
			for _, info := range vm.List(devices) {
				c.closeInfo(info.(*lua.LTable))
			}
			return c.push(devices)
		}},
		{"device", 0, func(c call) int { return c.push(c.device().value) }},
		{"use", 1, func(c call) int {
			c.script.device = object[*device](c, "device", c.Get(1), "a device")
			return c.push(c.Get(1))
		}},
		{"open", 2, openDevice},
	}
}

func openDevice(c call) int {
	opts := c.options(c.Get(2), "extensions", "features", "optional_extensions", "optional_features")
	request := gpu.Options{
		Extensions: opts.texts("extensions"), OptionalExtensions: opts.texts("optional_extensions"),
		Features: opts.texts("features"), OptionalFeatures: opts.texts("optional_features"),
	}
	choice := c.Get(1)
	if description, ok := choice.(*lua.LTable); ok { // an item of vk.devices()
		choice = lua.LNumber(c.count("the device's index", description.RawGetString("index")))
	}
	if _, isIndex := choice.(lua.LNumber); isIndex {
		request.Device = strconv.Itoa(c.count("index", choice))
	} else {
		request.Device = c.optionalText("the device's index or name", choice)
	}
	lease, err := c.script.open(request)
	c.check(err)
	defer runtime.KeepAlive(lease)
	return c.push(c.script.deviceFor(lease.Device).value)
}

// openKey names the nth call of vk.open with some options, in any version of a script.
type openKey struct {
	live    *Live
	options string
	nth     int
}

// open is vk.open. A reloaded script gets the devices that its previous version opened, in the same order.
func (s *Script) open(opts gpu.Options) (*devices.Lease, error) {
	maps.DeleteFunc(s.devices, func(_ *gpu.Device, d weak.Pointer[device]) bool { return d.Value() == nil })
	request := fmt.Sprintf("%#v", opts)
	s.live.opens[request]++
	opts.OneQueue = s.needsOneQueue()
	s.host.leased.Store(true)
	return s.host.devices.Open(opts, openKey{s.live.Live, request, s.live.opens[request]})
}

// ForgetDevices makes the script use the host's default device anew. Call it after closing the host.
func (s *Script) ForgetDevices() {
	s.device, s.unleased = nil, nil
	clear(s.devices)
}
