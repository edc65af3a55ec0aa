#include "agent/os/linux/functions.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "agent/os/linux/procfs.h"
#include "common/units.h"

#define UNKNOWN_FUNCTION UINT32_MAX
#define LONGEST_FUNCTION (128 * KIB) /* an address further on is in code that has no name */
#define LONGEST_LINE 1024

struct function {
    uint64_t address;
    uint32_t name; /* its place in `names` */
} __attribute__((packed, aligned(4)));

/* Reading them takes a tenth of a second, and far longer on a small board, so trials share them. */
static struct {
    struct function *list; /* by address */
    size_t count, capacity;
    struct text names;
    uint64_t modules; /* a hash of those that were loaded */
} functions;

size_t functions_name_length(const char *symbol)
{
    return strcspn(symbol, ".+;$ \t\n");
}

/* Returns the name, or NULL at the end. Padding, local labels and data are passed over. */
static const char *next_function(FILE *file, char *line, uint64_t *address)
{
    while (fgets(line, LONGEST_LINE, file)) {
        char *rest;

        *address = strtoull(line, &rest, 16);
        if (strlen(rest) > 3 && strchr("tTwW", rest[1]) && functions_name_length(rest + 3) &&
            !text_starts_with(rest + 3, "__pfx_") && !text_starts_with(rest + 3, "__cfi_"))
            return rest + 3;
    }
    return NULL;
}

int functions_check(struct error *err)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    char line[LONGEST_LINE];
    uint64_t address = 0;

    if (!file)
        return unsupported(err, "kernel stacks need /proc/kallsyms, so a kernel with "
                                "CONFIG_KALLSYMS");
    for (int i = 0; i < 8 && !address && next_function(file, line, &address); i++)
        continue;
    fclose(file);
    if (!address)
        return unsupported(err, "the agent may not name the kernel's functions; give it "
                                "CAP_SYSLOG with the sysctl kernel.kptr_restrict at 1 or less");
    return 0;
}

/* Of each line, the name and the address: the count of users changes all the time. */
static uint64_t hash_modules(void)
{
    struct arena arena = {0};
    char *rest = procfs_read(&arena, "/proc/modules");
    uint64_t hash = 0;

    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");

        hash = XXH64(line, strcspn(line, " "), hash + (address ? strtoull(address, NULL, 16) : 0));
    }
    arena_free(&arena);
    return hash;
}

static void add_function(uint64_t address, const char *name)
{
    if (functions.count == functions.capacity) {
        functions.capacity = MAX(2 * functions.capacity, 32768);
        functions.list = xrealloc(functions.list, functions.capacity, sizeof *functions.list);
    }
    functions.list[functions.count++] =
        (struct function){address, (uint32_t)functions.names.length};
    text_append(&functions.names, name, functions_name_length(name));
    text_append(&functions.names, ";", 1);
}

/* Of several names for one address, the first in the file comes last, and so is the one found. */
static int by_address(const void *a, const void *b)
{
    const struct function *first = a, *second = b;
    int order = COMPARE(first->address, second->address);

    return order ? order : COMPARE(second->name, first->name);
}

int os_load_functions(struct error *err)
{
    uint64_t modules = hash_modules(), address;
    char line[LONGEST_LINE];
    FILE *file;

    if (functions.count && functions.modules == modules)
        return 0;
    os_forget_functions();
    if (functions_check(err))
        return -1;
    if (!(file = fopen("/proc/kallsyms", "re")))
        return fail_code(err, errno, "cannot read /proc/kallsyms");
    for (const char *name; (name = next_function(file, line, &address));)
        add_function(address, name);
    fclose(file);
    SORT(functions, by_address);
    functions.modules = modules;
    return 0;
}

void os_forget_functions(void)
{
    free(functions.list);
    text_free(&functions.names);
    memset(&functions, 0, sizeof functions);
}

uint32_t functions_find(uint64_t address)
{
    size_t low = 0, high = functions.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (functions.list[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || address - functions.list[low - 1].address > LONGEST_FUNCTION)
        return UNKNOWN_FUNCTION;
    return functions.list[low - 1].name;
}

/* It ends with a ';', and other names follow. */
static const char *name_of(uint32_t function)
{
    return function == UNKNOWN_FUNCTION ? "[unknown];" : functions.names.data + function;
}

/* `starts` ends with NULL. */
static bool is_among(uint32_t function, const char *const *starts)
{
    while (*starts && !text_starts_with(name_of(function), *starts))
        starts++;
    return *starts;
}

/* Where an interrupt enters the kernel on x86, arm64, 32-bit ARM and s390. */
static const char *const interrupt_entries[] = {
    "asm_sysvec_",
    "asm_common_interrupt;",
    "apic_timer_interrupt;",
    "el0t_64_irq;",
    "el1h_64_irq;",
    "el0t_32_irq;",
    "__irq_svc;",
    "__irq_usr;",
    "ext_int_handler;",
    "io_int_handler;",
    NULL,
};

static const char *const sampling[] = {"hrtimer_interrupt;", "perf_swevent_hrtimer;", NULL};

/* Every thread that is off its CPU is in these, so they tell nothing. */
static const char *const switching[] = {
    "__schedule;", "schedule;", "preempt_schedule", "__perf_", "___perf_", "perf_", NULL,
};

void os_name_stack(const uint32_t *frames, size_t depth, Iolab__ThreadState state, struct text *out)
{
    bool is_interrupted = state == RUNNABLE;
    const char *caller = "";
    size_t leaf = 0;

    for (size_t i = 0; i < depth; i++) {
        is_interrupted |= is_among(frames[i], sampling);
        if (is_interrupted && is_among(frames[i], interrupt_entries))
            leaf = i + 1;
    }
    while (state != RUNNING && leaf < depth && is_among(frames[leaf], switching))
        leaf++;
    while (depth-- > leaf) {
        const char *name = name_of(frames[depth]);
        size_t length = strcspn(name, ";") + 1;

        if (strncmp(name, caller, length) != 0) /* a function that calls its own .part.0 is one */
            text_append(out, name, length);
        caller = name;
    }
}
