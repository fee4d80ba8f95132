// The other end of a Process: a trampoline that makes the calls that arrive on standard input. It knows nothing of
// what they mean.
//
// It starts as a constructor, ahead of Go's runtime. So the second copy of a program that embeds this package runs
// none of that program's initializers, and never reaches its main.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Compilers recurse once for each term of a sum. This is address space, of which they touch little.
#define STACK (256 << 20)

typedef uintptr_t P;
static void *serve(void *unused);

#ifdef _WIN32
#include <fcntl.h>
#include <windows.h>
static void *open_library(const char *path) {
	static wchar_t wide[32768];
	MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, 32768);
	return LoadLibraryExW(wide, 0, LOAD_WITH_ALTERED_SEARCH_PATH);
}
static const char *dlerror(void) { return "it is no library, or needs one that is missing"; }
#define dlsym GetProcAddress
static void run(void) {
	_setmode(0, _O_BINARY);
	SetErrorMode(SEM_NOGPFAULTERRORBOX | SEM_FAILCRITICALERRORS);
	WaitForSingleObject(CreateThread(0, STACK, (LPTHREAD_START_ROUTINE)serve, 0, STACK_SIZE_PARAM_IS_A_RESERVATION, 0), INFINITE);
}
#else
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
// Binding now makes a library with undefined symbols fail here, and not in the middle of a call.
static void *open_library(const char *path) { return dlopen(path, RTLD_NOW); }
static void run(void) {
	pthread_t thread;
	pthread_attr_t attributes;
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	setrlimit(RLIMIT_AS, &(struct rlimit){8ull << 30, 8ull << 30}); // a macro can expand without end
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK);
	if (pthread_create(&thread, &attributes, serve, 0)) return;
	// Wait for the pipe to close, so that not even an endless call outlives the program that made it.
	while (poll(&(struct pollfd){.fd = 0}, 1, -1) < 0) {}
}
#endif

static FILE *replies;

static void send_bytes(const void *bytes, P length) {
	fwrite(&length, sizeof length, 1, replies);
	fwrite(bytes, 1, length, replies);
}

static void send_text(const char *text) { send_bytes(text, text ? strlen(text) : 0); }

static P load(const P *words, P index) { return words[index]; }

// find_record is a callback that looks a name up. The table's records start with a name, and end at a null one.
typedef struct { const char *name; P rest[4]; } Record;
static Record *find_record(Record *table, const char *name) {
	while (table->name && strcmp(table->name, name)) table++;
	return table->name ? table : table + 1;
}

static void do_nothing(void) {}

// These two lists match those in batch.go.
static void *const builtins[] = {open_library, dlsym, dlerror, send_bytes, send_text, load, find_record, do_nothing};
enum { NUMBER, TEXT, COPY, ADDRESS, BUILTIN, CALL };

// A batch is a count and so many steps. Each step gives the value of one slot.
static void *serve(void *unused) {
	P count, step[2];
	while (fread(&count, sizeof count, 1, stdin)) {
		P *slots = calloc(count, sizeof(P));
		char **texts = calloc(count, sizeof(char *));
		for (P i = 0; i < count; i++) {
			if (!fread(step, sizeof step, 1, stdin)) _exit(0);
			P operand = step[1], *c = slots + operand;
			switch (step[0]) {
			case NUMBER: slots[i] = operand; break;
			case COPY: slots[i] = *c; break;
			case ADDRESS: slots[i] = (P)c; break;
			case BUILTIN: slots[i] = (P)builtins[operand]; break;
			case CALL: slots[i] = ((P (*)(P, P, P, P, P, P, P))c[0])(c[1], c[2], c[3], c[4], c[5], c[6], c[7]); break;
			case TEXT:
				slots[i] = (P)(texts[i] = calloc(operand + 1, 1));
				if (fread(texts[i], 1, operand, stdin) < operand) _exit(0);
			}
		}
		fflush(replies);
		while (count--) free(texts[count]);
		free(texts);
		free(slots);
	}
	_exit(0);
}

__attribute__((constructor(101))) static void become_server(void) {
	if (!getenv("VKSCRIPT_COMPILER_PROCESS")) return;
	signal(SIGINT, SIG_IGN); // Ctrl-C is for the program that started this one
	// Whatever a library prints must not get among the replies.
	int pipe = dup(1);
	dup2(2, 1);
#ifdef _WIN32
	_setmode(pipe, _O_BINARY);
#endif
	replies = fdopen(pipe, "wb");
	run();
	_exit(0);
}
