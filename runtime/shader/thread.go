package shader

// libshaderc recurses once for each term of a sum, at about 700 bytes, so a generated expression overflows an
// ordinary thread's stack and ends the process. It is therefore called through a trampoline onto a thread of its own.
// No Go may run there, not even for includes: Go holds back foreign threads until all packages are initialized.

/*
#include <stdint.h>
#include <stdio.h>
typedef uintptr_t P;

// Address space, of which a compile touches little.
#define STACK (256 << 20)

// A call is the function and then its seven arguments. The result takes the function's place.
static void *perform(void *call) {
	P *c = call;
	c[0] = ((P (*)(P, P, P, P, P, P, P))c[0])(c[1], c[2], c[3], c[4], c[5], c[6], c[7]);
	return 0;
}

#ifdef _WIN32
#include <windows.h>
static int perform_on_large_stack(P *call) {
	HANDLE thread = CreateThread(0, STACK, (LPTHREAD_START_ROUTINE)perform, call, STACK_SIZE_PARAM_IS_A_RESERVATION, 0);
	if (!thread) return GetLastError();
	WaitForSingleObject(thread, INFINITE);
	CloseHandle(thread);
	return 0;
}
#else
#include <pthread.h>
static int perform_on_large_stack(P *call) {
	pthread_t thread;
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK);
	int failure = pthread_create(&thread, &attr, perform, call);
	pthread_attr_destroy(&attr);
	return failure ? failure : pthread_join(thread, 0);
}
#endif

// These are includeResult and includeTable.
typedef struct { P words[5]; } Include;
typedef struct { Include *all; P count; const char *format; } Includes;

Include *vkscript_find_include(Includes *includes, const char *name) {
	unsigned index;
	return includes->all + (sscanf(name, includes->format, &index) == 1 && index < includes->count ? index : 0);
}

void vkscript_release_include(void) {}
*/
import "C"

import (
	"fmt"
	"syscall"
)

// The callbacks of shaderc_compile_options_set_include_callbacks, whose user data is an *includeTable.
var findInclude, releaseInclude = uintptr(C.vkscript_find_include), uintptr(C.vkscript_release_include)

// callOnLargeStack calls a C function. The pragma keeps what the arguments point to alive and off the stack.
//
//go:uintptrescapes
func callOnLargeStack(function, a, b, c, d, e, f, g uintptr) (uintptr, error) {
	call := [...]C.P{C.P(function), C.P(a), C.P(b), C.P(c), C.P(d), C.P(e), C.P(f), C.P(g)}
	if failure := C.perform_on_large_stack(&call[0]); failure != 0 {
		return 0, fmt.Errorf("cannot start a thread for the shader compiler: %w", syscall.Errno(failure))
	}
	return uintptr(call[0]), nil
}
