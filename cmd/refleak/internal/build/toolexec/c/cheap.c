// This file is linked into a tracked program that calls C. It stands in for malloc and free, for
// shared libraries too, passes each call on, and notes it in a shadow. Package cheap reads that.
#define _GNU_SOURCE
#include <stdint.h>

enum { GRANULE_BITS = 4, REGION_BITS = 22, MAX_PROBES = 64, REGIONS = 1 << 16, MAX_ROOTS = 1 << 13, MAX_THREADS = 1 << 10, MAX_REFUSED = 256 };
enum { FREED = 1, ALLOCATED = 2, TAGGED = 4, SIZE_SHIFT = 3, FREED_AND_KNOWN = FREED | 1 << SIZE_SHIFT };

struct region {
	uintptr_t number;
	uint32_t words[1 << (REGION_BITS - GRANULE_BITS)];
};

struct {
	struct region *regions[REGIONS];
	void (*list_roots)(void *);
	uintptr_t root_count;
	struct { uintptr_t start, size; } roots[MAX_ROOTS];
	uintptr_t refused_count, refused[MAX_REFUSED];
} refleak_heap;

// Elsewhere the shadow stays empty, and the report says so.
#if defined(__GLIBC__) && !defined(REFLEAK_OTHER_MALLOC)
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>

// A malloc of the program's own prevails over these.
#define REPLACEMENT __attribute__((weak, visibility("default")))

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void __libc_free(void *);

static void *(*next_malloc)(size_t) = __libc_malloc;
static void *(*next_calloc)(size_t, size_t) = __libc_calloc;
static void *(*next_realloc)(void *, size_t) = __libc_realloc;
static void *(*next_memalign)(size_t, size_t) = __libc_memalign;
static void (*next_free)(void *) = __libc_free;

// The address of this variable in each thread leads to that thread's others.
static __thread char thread_known __attribute__((tls_model("initial-exec")));
static char *threads[MAX_THREADS];
static pthread_t descriptors[MAX_THREADS];
static unsigned thread_count;
// A thread's descriptor has what pthread_setspecific and strerror keep. The C library does not say how large it is.
#define DESCRIPTOR_SIZE 2560
// It has the thread's argument too, which Go's threads free at once. This is the place of that word, which would claim the next block at the address.
static uintptr_t spent_arguments[MAX_THREADS];

static void add_root(uintptr_t start, uintptr_t size) {
	if (refleak_heap.root_count < MAX_ROOTS) {
		refleak_heap.roots[refleak_heap.root_count].start = start;
		refleak_heap.roots[refleak_heap.root_count++].size = size;
	}
}

static int add_roots_of(struct dl_phdr_info *object, size_t size, void *unused) {
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz, own = (uintptr_t)&refleak_heap;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
			if (start <= own && own < end) {
				add_root(start, own - start);
				start = own + sizeof refleak_heap;
			}
			add_root(start, end - start);
		}
		for (unsigned t = 0; segment->p_type == PT_TLS && object->dlpi_tls_data && t < thread_count && t < MAX_THREADS; t++)
			add_root((uintptr_t)threads[t] + (uintptr_t)object->dlpi_tls_data - (uintptr_t)&thread_known, segment->p_memsz);
	}
	return 0;
}

static void list_roots(void *unused) {
	refleak_heap.root_count = 0;
	dl_iterate_phdr(add_roots_of, 0);
	for (unsigned t = 0; t < thread_count && t < MAX_THREADS; t++) {
		uintptr_t start = descriptors[t], end = start + DESCRIPTOR_SIZE;
		if (spent_arguments[t]) {
			add_root(start, spent_arguments[t] - start);
			start = spent_arguments[t] + sizeof(void *);
		}
		add_root(start, end - start);
	}
}

#define FIND_NEXT(name) do { void *f = dlsym(where, #name); if (f) next_##name = f; } while (0)

static void find_allocator(void *where) {
	refleak_heap.list_roots = list_roots;
	FIND_NEXT(malloc);
	FIND_NEXT(calloc);
	FIND_NEXT(realloc);
	FIND_NEXT(memalign);
	FIND_NEXT(free);
}

// bypassed says that the rest of the process calls another malloc.
static char bypassed;

// The first thread looks for the allocator that the program would have had, which may be another library's.
// Freed is the block that the thread's first call frees, or NULL.
static void meet_thread(void *freed) {
	thread_known = 1;
	unsigned n = __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
	if (n < MAX_THREADS) {
		threads[n] = &thread_known;
		descriptors[n] = pthread_self();
		// The argument lies well within the descriptor, whatever its size.
		for (void **at = (void **)descriptors[n], **end = at + 2048 / sizeof *at; freed && n > 0 && at < end; at++)
			if (*at == freed)
				spent_arguments[n] = (uintptr_t)at;
	}
	if (n == 0 && !bypassed)
		find_allocator(RTLD_NEXT);
}

#ifdef REFLEAK_LIBRARY
// A shared library that is loaded late still calls the functions here itself, but nobody else does.
// A shadow of half the calls would accuse the innocent, so it stays empty. This runs before Go starts.
__attribute__((constructor(101))) static void check_binding(void) {
	void *program = dlopen(0, RTLD_LAZY);
	Dl_info theirs, ours;
	if (program && dladdr(dlsym(program, "free"), &theirs) && dladdr(check_binding, &ours) && theirs.dli_fbase != ours.dli_fbase) {
		bypassed = 1;
		find_allocator(program);
	}
}
#endif

static inline void enter(void) {
	if (__builtin_expect(!thread_known, 0))
		meet_thread(0);
}

// word returns the block's place in the shadow, or NULL if it can have none.
static uint32_t *word(void *block) {
	uintptr_t address = (uintptr_t)block, number = address >> REGION_BITS;
	if (!address || address % (1 << GRANULE_BITS) || bypassed)
		return 0;
	for (uintptr_t i = 0; i < MAX_PROBES; i++) {
		struct region **slot = &refleak_heap.regions[(number * 40503 + i) % REGIONS], *r = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
		if (!r) {
			struct region *made = mmap(0, sizeof *made, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
			if (made == MAP_FAILED)
				return 0;
			made->number = number;
			if (__atomic_compare_exchange_n(slot, &r, made, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
				r = made;
			else
				munmap(made, sizeof *made);
		}
		if (r->number == number)
			return &r->words[address % (1 << REGION_BITS) >> GRANULE_BITS];
	}
	return 0;
}

static void *allocated(void *block, size_t size) {
	const size_t largest = UINT32_MAX >> SIZE_SHIFT;
	uint32_t *w = word(block);
	if (w)
		*w = (size < largest ? size : largest) << SIZE_SHIFT | ALLOCATED;
	return block;
}

// This comes before the block goes back: after that, its word may be another thread's.
static uint32_t freeing(void *block) {
	uint32_t *w = word(block), before = w ? *w : 0;
	if (before)
		*w = before & TAGGED ? FREED_AND_KNOWN : FREED;
	return before;
}

REPLACEMENT void *malloc(size_t size) { return enter(), allocated(next_malloc(size), size); }

REPLACEMENT void *calloc(size_t n, size_t size) { return enter(), allocated(next_calloc(n, size), n * size); }

REPLACEMENT void *memalign(size_t alignment, size_t size) { return enter(), allocated(next_memalign(alignment, size), size); }

REPLACEMENT void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

REPLACEMENT void *valloc(size_t size) { return memalign(1 << 16, size); }

REPLACEMENT int posix_memalign(void **result, size_t alignment, size_t size) {
	if (alignment < sizeof(void *) || alignment & (alignment - 1))
		return EINVAL;
	void *block = memalign(alignment, size);
	if (!block)
		return ENOMEM;
	*result = block;
	return 0;
}

REPLACEMENT void *realloc(void *old, size_t size) {
	enter();
	uint32_t before = freeing(old);
	void *block = next_realloc(old, size);
	if (!block && size && before)
		*word(old) = before;
	return allocated(block, size);
}

// refuses notes a second free of a block that the tracker can tell of, and reports whether it has. The C library would abort.
static int refuses(void *block) {
	uint32_t *w = word(block);
	if (!w || *w != FREED_AND_KNOWN)
		return 0;
	uintptr_t n = __atomic_fetch_add(&refleak_heap.refused_count, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&refleak_heap.refused[n % MAX_REFUSED], (uintptr_t)block, __ATOMIC_RELEASE);
	return 1;
}

// Under -sanitize, package sanitize's cgo.c defines this. If it takes the block, it calls dispose later.
int refleak_put_off(void *block, size_t size, void (*dispose)(void *)) __attribute__((weak));

REPLACEMENT void free(void *block) {
	if (__builtin_expect(!thread_known, 0))
		meet_thread(block);
	if (refuses(block))
		return;
	uint32_t before = freeing(block);
	if (!refleak_put_off || !(before & ALLOCATED) || !refleak_put_off(block, before >> SIZE_SHIFT, next_free))
		next_free(block);
}
#endif
