package vm

import "io"

// Stdin returns the script's standard input, from where io.read has left it.
func (vm *VM) Stdin() io.Reader { return vm.stdin }

// Stdout returns what print writes to.
func (vm *VM) Stdout() io.Writer { return vm.options.Stdout }
