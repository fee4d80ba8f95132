package remote

import "encoding/binary"

// The kinds of step, as in serve.c.
const (
	stepNumber = iota
	stepText
	stepCopy
	stepAddress
	stepBuiltin
	stepCall
)

// Builtin is one of the functions that every process has.
type Builtin int

// The builtins, as in serve.c.
const (
	openLibrary Builtin = iota
	findSymbol
	lastError
	sendBytes
	sendText
	load
	// FindRecord is a callback. It takes a table and a name, and returns the record that starts with that name.
	// Records have five words. The table ends with one that is all zero, and then the one for unknown names.
	FindRecord
	// DoNothing is a callback.
	DoNothing
)

const mostArguments = 7

// Slot is a word in the other process, which lasts as long as its batch.
type Slot int

// AddressOf passes the address of a slot, for a function to write to.
type AddressOf Slot

// Batch is a list of calls that travel together, so that they cost one round trip. A value in a call is an int, a
// uint64, a string (passed as a C string), a Slot, an AddressOf or a Builtin.
type Batch struct {
	functions map[string]uint64
	steps     []byte
	slots     int
	replies   int
}

func (b *Batch) step(kind int, operand uint64) Slot {
	b.steps = binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(b.steps, uint64(kind)), operand)
	b.slots++
	return Slot(b.slots - 1)
}

// Put stores values in consecutive slots, and returns the first. With AddressOf that makes an array or a struct.
func (b *Batch) Put(values ...any) Slot {
	first := Slot(b.slots)
	for _, value := range values {
		switch value := value.(type) {
		case int:
			b.step(stepNumber, uint64(value))
		case uint64:
			b.step(stepNumber, value)
		case string:
			b.step(stepText, uint64(len(value)))
			b.steps = append(b.steps, value...)
		case Slot:
			b.step(stepCopy, uint64(value))
		case AddressOf:
			b.step(stepAddress, uint64(value))
		case Builtin:
			b.step(stepBuiltin, uint64(value))
		default:
			panic("remote: a value of this type cannot be sent")
		}
	}
	return first
}

func (b *Batch) call(function any, args ...any) Slot {
	first := b.Put(function)
	b.Put(args...)
	for range mostArguments - len(args) {
		b.Put(0)
	}
	return b.step(stepCall, uint64(first))
}

// Call calls one of the library's functions. An optional one that it lacks is left out, and gives 0.
func (b *Batch) Call(function string, args ...any) Slot {
	address, listed := b.functions[function]
	if !listed {
		panic("remote: " + function + " is not among the library's functions")
	}
	if address == 0 {
		return b.Put(0)
	}
	return b.call(address, args...)
}

// Method calls a method of a C++ object by its position in the object's table of virtual functions.
func (b *Batch) Method(object Slot, position int) Slot {
	return b.call(b.call(load, b.call(load, object, 0), position), object)
}

// SendBytes adds a reply that holds the bytes at an address.
func (b *Batch) SendBytes(address, length any) {
	b.replies++
	b.call(sendBytes, address, length)
}

// SendText adds a reply that holds a C string.
func (b *Batch) SendText(text Slot) {
	b.replies++
	b.call(sendText, text)
}

// SendWord adds a reply that holds a slot's value, which [Word] reads.
func (b *Batch) SendWord(slot Slot) { b.SendBytes(AddressOf(slot), wordSize) }

const wordSize = 8

// Word reads a reply of [Batch.SendWord].
func Word(reply []byte) uint64 { return binary.NativeEndian.Uint64(reply) }
