
// Under -sanitize this is added to each package that calls C. The linker keeps one of each definition.
#define REFLEAK_SHARED __attribute__((weak))

extern size_t malloc_usable_size(void *);
extern char *_cgo_topofstack(void);

// These limit what one call holds back.
enum { REFLEAK_MAX_BLOCKS = 256, REFLEAK_MAX_BYTES = 32 << 20 };

// The layouts of these two are also in package sanitizer.
struct refleak_block {
	void *start;
	size_t size;
};
struct refleak_call {
	int (*function)(void *);
	void *argument;
	struct refleak_block *freed;
	size_t count;
	void (*dispose)(void *), (*free_list)(void *);
};

struct refleak_thread {
	int in_call;
	size_t bytes;
	struct refleak_call pending;
};
REFLEAK_SHARED __thread struct refleak_thread refleak_this_thread;

void refleak_size(size_t *), refleak_free(void *);
int refleak_call(struct refleak_call *), refleak_put_off(void *, size_t, void (*)(void *));

REFLEAK_SHARED void refleak_size(size_t *word) { *word = malloc_usable_size((void *)*word); }

REFLEAK_SHARED void refleak_free(void *block) { free(block); }

// refleak_put_off is offered each block that is freed, and takes those of a call from Go.
REFLEAK_SHARED int refleak_put_off(void *block, size_t size, void (*dispose)(void *)) {
	struct refleak_thread *t = &refleak_this_thread;
	if (!t->in_call || !size || t->pending.count == REFLEAK_MAX_BLOCKS || t->bytes + size > REFLEAK_MAX_BYTES)
		return 0;
	if (!t->pending.freed)
		t->pending.freed = (struct refleak_block *)malloc(REFLEAK_MAX_BLOCKS * sizeof(struct refleak_block));
	if (!t->pending.freed)
		return 0;
	t->pending.freed[t->pending.count].start = block;
	t->pending.freed[t->pending.count++].size = size;
	t->pending.dispose = dispose;
	t->pending.free_list = refleak_free;
	t->bytes += size;
	return 1;
}

// refleak_call makes a call from Go, and hands back the blocks that it has freed.
REFLEAK_SHARED int refleak_call(struct refleak_call *call) {
	struct refleak_thread *t = &refleak_this_thread, outer = *t, inner = {0};
	char *top = _cgo_topofstack();
	int result;
	inner.in_call = 1;
	*t = inner;
	result = call->function(call->argument);
	call = (struct refleak_call *)((char *)call + (_cgo_topofstack() - top)); // a callback may have moved the goroutine's stack
	*call = t->pending;
	*t = outer;
	return result;
}
