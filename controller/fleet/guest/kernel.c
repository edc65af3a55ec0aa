#include "controller/fleet/guest/kernel.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

#define IMAGE_PREFIX_LENGTH strlen("vmlinuz-")

static char *module_key(const char *name, size_t length, struct arena *arena)
{
    char *key = arena_strndup(arena, name, length);

    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

static struct kernel_module *find_module(const struct kernel *kernel, const char *name)
{
    struct arena arena = {0};
    struct kernel_module *module =
        map_find(&kernel->modules, TUPLE(module_key(name, strlen(name), &arena)));

    arena_free(&arena);
    return module;
}

bool kernel_has_module(const struct kernel *kernel, const char *name)
{
    return find_module(kernel, name) != NULL;
}

struct kernel_module *kernel_note_module(struct kernel *kernel, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strcspn(name, ".");
    struct kernel_module *module;

    if (!length || !words_contain(".ko .ko.xz .ko.zst .ko.gz", name + length))
        return NULL;
    name = module_key(name, length, &kernel->arena);
    module = MAP_ITEM(&kernel->modules, struct kernel_module, TUPLE(name), &kernel->arena);
    module->name = name;
    return module;
}

/* Of those under a directory. Packages that were built in a tree hold other builds' modules. */
static void list_modules(struct kernel *kernel, const char *directory)
{
    char *roots[] = {arena_strdup(&kernel->arena, directory), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);

    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        struct kernel_module *module = kernel_note_module(kernel, entry->fts_name);

        if (entry->fts_info == FTS_D && words_contain(".git debian", entry->fts_name))
            fts_set(walk, entry, FTS_SKIP);
        if (module)
            module->path = arena_strdup(&kernel->arena, entry->fts_path);
    }
    if (walk)
        fts_close(walk);
}

static int read_image(struct kernel *kernel, const char *path, struct error *err)
{
    return file_read(path, MAX_KERNEL_FILE_BYTES, &kernel->image)
               ? fail_code(err, errno, "cannot read %s", path)
               : 0;
}

static void read_config(struct kernel *kernel, const char *path)
{
    if (file_read(path, MAX_KERNEL_FILE_BYTES, &kernel->config))
        text_free(&kernel->config);
}

static int read_build_tree(struct kernel *kernel, const char *tree, const char *image,
                           struct error *err)
{
    read_config(kernel, arena_printf(&kernel->arena, "%s/.config", tree));
    if (!kernel->config.length || strstr(kernel->config.data, "\nCONFIG_MODULES=y\n"))
        list_modules(kernel, tree);
    return read_image(kernel, image, err);
}

static bool is_installed_image(const char *name)
{
    return text_starts_with(name, "vmlinuz-") || text_starts_with(name, "vmlinux-");
}

/* An image brings what lies around it, if it is where it was built or installed. */
static int read_lone_image(struct kernel *kernel, const char *path, struct error *err)
{
    struct arena *arena = &kernel->arena;
    char *real = realpath(path, NULL), *own = arena_strdup(arena, real ? real : path);
    const char *directory = dirname(arena_strdup(arena, own)), *name = basename(own), *modules;

    free(real);
    for (size_t i = 0; i < guest_arch_count; i++)
        if (text_ends_with(directory, dirname(arena_printf(arena, "/%s", guest_arches[i].image))))
            return read_build_tree(kernel, arena_printf(arena, "%s/../../..", directory), path,
                                   err);
    if (is_installed_image(name)) {
        name += IMAGE_PREFIX_LENGTH;
        read_config(kernel, arena_printf(arena, "%s/config-%s", directory, name));
        modules = arena_printf(arena, "%s/../lib/modules/%s", directory, name);
        list_modules(kernel, access(modules, F_OK)
                                 ? arena_printf(arena, "%s/../usr/lib/modules/%s", directory, name)
                                 : modules);
    }
    return read_image(kernel, path, err);
}

/* The images in a directory's boot/. */
static struct words installed_images(struct kernel *kernel)
{
    char *roots[] = {arena_printf(&kernel->arena, "%s/boot", kernel->path), NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOSTAT, NULL);
    struct words images = {0};

    for (FTSENT *entry = walk && fts_read(walk) ? fts_children(walk, FTS_NAMEONLY) : NULL; entry;
         entry = entry->fts_link)
        if (is_installed_image(entry->fts_name))
            *ARENA_PUSH(&kernel->arena, images.list, images.count) =
                arena_printf(&kernel->arena, "%s/%s", roots[0], entry->fts_name);
    if (walk)
        fts_close(walk);
    return images;
}

static int read_directory(struct kernel *kernel, struct error *err)
{
    struct words images = installed_images(kernel);

    for (size_t i = 0; i < guest_arch_count; i++) {
        char *image = arena_printf(&kernel->arena, "%s/%s", kernel->path, guest_arches[i].image);

        if (!access(image, F_OK))
            *ARENA_PUSH(&kernel->arena, images.list, images.count) = image;
    }
    if (images.count > 1)
        return fail(err, "it has %zu kernels; name one, such as %s", images.count, images.list[0]);
    if (!images.count)
        return fail(err, "it has no boot/vmlinuz-* and no built image such as %s; build the kernel",
                    guest_arches[0].image);
    return read_lone_image(kernel, images.list[0], err);
}

int kernel_read(struct kernel *kernel, const char *path, const char *scratch, struct error *err)
{
    struct stat about;

    *kernel = (struct kernel){.spool = -1};
    kernel->path = arena_strdup(&kernel->arena, path);
    if (stat(path, &about) || !(S_ISDIR(about.st_mode) || S_ISREG(about.st_mode)))
        return fail(err,
                    "there is no such kernel; name an image, a build tree or a Debian package");
    if (S_ISDIR(about.st_mode)         ? read_directory(kernel, err)
        : text_ends_with(path, ".deb") ? kernel_read_package(kernel, scratch, err)
                                       : read_lone_image(kernel, path, err))
        return -1;
    kernel->arch = guest_arch_of_image(kernel->image.data, kernel->image.length);
    return 0;
}

void kernel_free(struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->modules.count; i++)
        text_free(&((struct kernel_module *)kernel->modules.items[i])->contents);
    if (kernel->spool >= 0)
        close(kernel->spool);
    text_free(&kernel->image);
    text_free(&kernel->config);
    arena_free(&kernel->arena);
}

int kernel_require(const struct kernel *kernel, const char *needs, struct error *err)
{
    const char *config = text_string(&kernel->config);
    struct text lacking = {0}, unbuilt = {0};
    struct arena arena = {0};
    char *rest = arena_strdup(&arena, needs);
    int status = 0;

    for (char *module; *config && (module = strsep(&rest, " "));) {
        const char *option = arena_printf(&arena, "CONFIG_%s", strsep(&module, ":"));

        if (strstr(config, arena_printf(&arena, "\n%s=y\n", option)))
            continue;
        if (!module || !strstr(config, arena_printf(&arena, "\n%s=m\n", option)))
            text_join(&lacking, " ", arena_printf(&arena, "%s=y", option));
        else if (!kernel_has_module(kernel, module))
            text_join(&unbuilt, " ", option);
    }
    if (lacking.length)
        status = fail(err, "a guest needs more of its kernel; build it with %s", lacking.data);
    else if (unbuilt.length)
        status =
            fail(err, "the modules for %s are not with it; run `make modules`, or build them in",
                 unbuilt.data);
    text_free(&lacking);
    text_free(&unbuilt);
    arena_free(&arena);
    return status;
}

static int read_module(const struct kernel *kernel, struct kernel_module *module, struct error *err)
{
    char *bytes = module->path ? NULL : xcalloc(1, module->size + 1);
    bool is_read = bytes ? pread(kernel->spool, bytes, module->size, (off_t)module->offset) ==
                               (ssize_t)module->size
                         : !file_read(module->path, MAX_KERNEL_FILE_BYTES, &module->contents);

    if (bytes && is_read)
        text_append(&module->contents, bytes, module->size);
    free(bytes);
    if (!is_read)
        return fail_code(err, errno, "cannot read the module %s", module->name);
    return kernel_decompress(&module->contents, err) ? fail_at(err, "the module %s", module->name)
                                                     : 0;
}

/* Its .modinfo section has "depends=a,b", among other strings. */
static char *dependencies_of(const struct kernel_module *module, struct arena *arena)
{
    static const char key[] = "\0depends=";
    const char *found = memmem(module->contents.data, module->contents.length, key, sizeof key - 1);

    return found ? arena_strdup(arena, found + sizeof key - 1) : NULL;
}

static int gather(struct kernel *kernel, const char *name, unsigned depth, struct map *gathered,
                  struct arena *arena, struct error *err)
{
    struct kernel_module *module = find_module(kernel, name);

    if (!module || map_find(gathered, TUPLE(module->name)))
        return 0;
    if (depth > kernel->modules.count)
        return fail(err, "the module %s depends on itself; build it anew", name);
    if (!module->contents.length && read_module(kernel, module, err))
        return -1;
    for (char *others = dependencies_of(module, arena); others;)
        if (gather(kernel, strsep(&others, ","), depth + 1, gathered, arena, err))
            return -1;
    *MAP_ITEM(gathered, struct kernel_module *, TUPLE(module->name), arena) = module;
    return 0;
}

int kernel_gather_module(struct kernel *kernel, const char *name, struct map *gathered,
                         struct arena *arena, struct error *err)
{
    return gather(kernel, name, 0, gathered, arena, err);
}

static int write_part(const char *directory, const char *name, const struct text *contents,
                      struct arena *arena, struct error *err)
{
    char *path = arena_printf(arena, "%s/%s", directory, name);

    if (file_make_directories(dirname(arena_strdup(arena, path)), err))
        return -1;
    return file_replace(path, text_string(contents), contents->length, err);
}

int kernel_write(struct kernel *kernel, const struct map *gathered, const char *directory,
                 struct error *err)
{
    struct arena *arena = &kernel->arena;

    for (size_t i = 0; i < gathered->count; i++) {
        const struct kernel_module *module = *(struct kernel_module **)gathered->items[i];

        if (write_part(directory, arena_printf(arena, "lib/modules/saved/%s.ko", module->name),
                       &module->contents, arena, err))
            return -1;
    }
    if (write_part(directory, "boot/config-saved", &kernel->config, arena, err))
        return -1;
    return write_part(directory, "boot/vmlinuz-saved", &kernel->image, arena, err);
}
