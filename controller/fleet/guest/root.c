/* What a guest's root holds: its programs, its modules, and instructions for guest/init.c. */
#include "controller/fleet/guest/internal.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"
#include "controller/fleet/guest/initramfs.h"
#include "controller/fleet/home.h"
#include "guest/layout.h"
#include "proto/bounds.h"
#include "proto/program.h"

#define MOST_LIBRARIES 1000

static struct guest_file *take_file(struct guest *guest, const char *from, const char *to,
                                    struct error *err)
{
    struct guest_file *file = MAP_ITEM(&guest->files, struct guest_file, TUPLE(to), &guest->arena);
    struct stat about;

    file->path = arena_strdup(&guest->arena, to);
    text_free(&file->contents);
    if (stat(from, &about) || !S_ISREG(about.st_mode)) {
        error_set(err, ERROR_FAILED, "%s is not a file, so it cannot go into the guest", from);
        return NULL;
    }
    file->mode = about.st_mode & 0777;
    if (!file_read(from, guest->setup->memory / 4, &file->contents))
        return file;
    if (errno == EFBIG)
        error_set(err, ERROR_FAILED, "%s would fill the guest's memory; raise --memory", from);
    else
        error_set_code(err, errno, "cannot read %s", from);
    return NULL;
}

/* ldd fails for a static program, and for another architecture's. Then there are none. */
static int take_libraries(struct guest *guest, const char *program, struct error *err)
{
    struct command_line command = {.arena = &guest->arena};
    const char *path = program_find("ldd", "libc-bin", &guest->arena, err);
    struct process ldd = {0};
    struct words lines = {0};

    if (!path)
        return -1;
    command_add(&command, "%s", path);
    command_add(&command, "%s", program);
    if (!process_run(&ldd, &command, err))
        lines = process_last_lines(&ldd, MOST_LIBRARIES, &guest->arena);
    process_stop(&ldd);
    FOR_EACH (line, lines) {
        const char *start = strchr(*line, '/'), *end = strrchr(*line, '(');

        if (!start || !end || end < start)
            continue;
        path = arena_strndup(&guest->arena, start, (size_t)(end - start - 1));
        if (!map_find(&guest->files, TUPLE(path)) && !take_file(guest, path, path, err))
            return -1;
    }
    return 0;
}

static int carry_to(struct guest *guest, const char *path, const char *to, struct error *err)
{
    const struct guest_file *file = take_file(guest, path, to, err);

    if (!file)
        return -1;
    guest->has_scripts |= text_starts_with(text_string(&file->contents), "#!");
    return text_starts_with(text_string(&file->contents), ELFMAG) ? take_libraries(guest, path, err)
                                                                  : 0;
}

static int carry(struct guest *guest, const char *path, struct error *err)
{
    const char *to = arena_printf(&guest->arena, "/bin/%s", program_base_name(path));

    if (map_find(&guest->files, TUPLE(to)))
        return fail(err, "--carry %s: the guest has a %s already; rename it", path, to);
    return carry_to(guest, path, to, err);
}

/* Each has a directory of its own, since two may have one name. */
static const char *place_of_grant(const struct guest_setup *setup, const struct guest_grant *grant,
                                  struct arena *arena)
{
    return arena_printf(arena, "/opt/%td/%s", grant - setup->grants.list,
                        program_base_name(grant->path));
}

static int take_own_program(struct guest *guest, const char *name, const char *to,
                            struct error *err)
{
    const char *path = home_static_program(guest->arch->name, name, &guest->arena, err);

    return path && take_file(guest, path, to, err) ? 0 : -1;
}

static int take_shell(struct guest *guest, struct error *err)
{
    const char *path;

    if (!(guest->setup->shell || guest->has_scripts) ||
        map_find(&guest->files, TUPLE(GUEST_BUSYBOX)))
        return 0;
    if (guest->arch != guest_arch_of_host())
        return fail(err,
                    "a shell needs busybox; --carry the one from Debian's busybox-static for %s",
                    guest->arch->name);
    path = program_find("busybox", "busybox-static", &guest->arena, err);
    return path ? carry(guest, path, err) : -1;
}

int guest_read_files(struct guest *guest, struct error *err)
{
    if (take_own_program(guest, "iolab-agent", GUEST_AGENT, err) ||
        take_own_program(guest, "iolab-init", "/init", err))
        return -1;
    FOR_EACH (path, guest->setup->carried)
        if (carry(guest, *path, err))
            return -1;
    FOR_EACH (grant, guest->setup->grants)
        if (carry_to(guest, grant->path, place_of_grant(guest->setup, grant, &guest->arena), err))
            return -1;
    return take_shell(guest, err);
}

/* The guest is the controller's own, and is thrown away, so its agent is granted everything. */
static void add_agent_config(struct initramfs *root, struct guest_launch *launch)
{
    const struct guest_setup *setup = launch->guest->setup;
    struct text config = {0};

    text_printf(&config, "allow = %s\n", key_format(&setup->controller).text);
    text_printf(&config, "listen = 0.0.0.0:%d\n", DEFAULT_PORT);
    text_printf(&config, "state = " GUEST_AGENT_STATE "\n");
    text_printf(&config, "allow-setting = *\n");
    FOR_EACH (grant, setup->grants)
        text_printf(&config, "%s = %s=%s\n", grant->flag, grant->name,
                    place_of_grant(setup, grant, &launch->arena));
    text_printf(&config, "dir = " GUEST_MAIN_DISK "=" GUEST_MOUNT_POINT "\n");
    for (size_t i = 1; i < setup->disk_count; i++)
        text_printf(&config, "device = %s=" GUEST_DISK_LINKS "/%s\n", setup->disks[i].name,
                    setup->disks[i].name);
    initramfs_add_text(root, GUEST_AGENT_CONFIG, text_finish(&config, &launch->arena));
    initramfs_add_text(root, GUEST_AGENT_STATE "/secret.key",
                       key_format(&launch->guest->keys.secret_key).text);
}

static void add_instructions(struct initramfs *root, struct guest_launch *launch)
{
    const struct guest_setup *setup = launch->guest->setup;
    char *options =
        arena_strdup(&launch->arena, launch->level.mount ? launch->level.mount : "defaults");
    struct text disks = {0};

    for (char *comma = options; (comma = strchr(comma, ','));)
        *comma = '+';
    for (size_t i = 0; i < setup->disk_count; i++)
        text_join(&disks, " ", setup->disks[i].name);
    initramfs_add_text(root, GUEST_NAME, setup->name);
    initramfs_add_text(root, GUEST_ACCEL, launch->guest->is_emulated ? "tcg" : "kvm");
    initramfs_add_text(root, GUEST_DISKS, text_finish(&disks, &launch->arena));
    initramfs_add_text(root, GUEST_FILESYSTEM, launch->filesystem->name);
    initramfs_add_text(root, GUEST_MOUNT_OPTIONS, options);
    if (setup->shell)
        initramfs_add_text(root, GUEST_WANTS_SHELL,
                           setup->shell == GUEST_PROMPTING_SHELL ? "-i" : "");
}

int guest_write_root(struct guest_launch *launch, struct error *err)
{
    const struct map *files = &launch->guest->files;
    struct initramfs root;

    if (initramfs_begin(&root, err))
        return -1;
    initramfs_add_directory(&root, "/tmp");
    add_instructions(&root, launch);
    add_agent_config(&root, launch);
    for (size_t i = 0; i < files->count; i++) {
        const struct guest_file *file = files->items[i];

        initramfs_add(&root, file->path, file->mode, file->contents.data, file->contents.length);
    }
    for (size_t i = 0; i < launch->modules.count; i++) {
        const struct kernel_module *module = *(struct kernel_module **)launch->modules.items[i];

        initramfs_add(&root,
                      arena_printf(&launch->arena, GUEST_MODULES "/%04zu-%s", i, module->name),
                      0600, module->contents.data, module->contents.length);
    }
    return initramfs_finish(&root, err);
}
