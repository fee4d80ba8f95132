package tune

import (
	"errors"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// originals has a copy of each buffer that a variant writes, from before the first one did.
type originals map[gpu.Storage]gpu.Resource

// restore undoes what earlier variants wrote to the outputs of these commands. Otherwise a variant that writes
// nothing would pass its check on their results.
func (o originals) restore(stream gpu.Recorder, commands *gpu.CommandBuffer) error {
	for _, output := range commands.Outputs() {
		var err error
		if original := o[output.Range().Storage]; original != nil {
			err = stream.Copy(output, original)
		} else {
			original, err = stream.Clone(output)
			if err == nil {
				o[output.Range().Storage] = original
			}
		}
		if err != nil && !errors.Is(err, gpu.ErrOutOfMemory) { // with no room for a copy, the search still goes on
			return err
		}
	}
	return nil
}

func (o originals) free() {
	for _, original := range o {
		original.Free()
	}
}
