package gpu

import "runtime"

// object is something in Vulkan that a Go value owns.
type object struct {
	destroy func()
	cleanup runtime.Cleanup
}

// own has destroy called after the owner is dropped or disowned, or the device closed. It must not capture the owner.
func own[T any](d *Device, owner *T, destroy func()) *object {
	o := &object{destroy: destroy}
	d.objects[o] = struct{}{}
	o.cleanup = runtime.AddCleanup(owner, func(o *object) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.disown(o)
	}, o)
	return o
}

// disown destroys an object once the work issued so far is done.
func (d *Device) disown(o *object) {
	if _, owned := d.objects[o]; owned {
		o.cleanup.Stop()
		delete(d.objects, o)
		d.retire(d.latest(), 0, o.destroy)
	}
}

// retiree is something to destroy when the queues have reached some serials.
type retiree struct {
	after   serials
	bytes   int
	destroy func()
}

func (d *Device) retire(after serials, bytes int, destroy func()) {
	if d.passed(after) {
		destroy()
		return
	}
	d.retired = append(d.retired, retiree{after, bytes, destroy})
	d.pool.retiredBytes += bytes
}

func (d *Device) destroyRetired() {
	done := 0
	for ; done < len(d.retired) && d.passed(d.retired[done].after); done++ {
		d.pool.retiredBytes -= d.retired[done].bytes
		d.retired[done].destroy()
	}
	clear(d.retired[:done])
	d.retired = d.retired[done:]
}
