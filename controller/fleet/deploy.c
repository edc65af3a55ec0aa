#include "controller/fleet/deploy.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/embedded.h"
#include "common/files.h"
#include "controller/fleet/home.h"
#include "controller/fleet/ssh.h"
#include "proto/address.h"
#include "proto/bounds.h"

#define MAX_AGENT_BYTES (64u << 20)
#define MAX_PROGRAM_BYTES (256u << 20)
#define MARK "iolab: "

static const struct {
    const char *debian, *uname;
} arches[] = {
    {"amd64", "x86_64"},        {"arm64", "aarch64 arm64"},
    {"armhf", "armv7l armv8l"}, {"armel", "armv5l armv5tel armv5tejl armv6l"},
    {"s390x", "s390x"},
};

static void assign(struct text *script, const char *variable, const char *value)
{
    text_printf(script, "%s=", variable);
    text_shell_word(script, value);
    text_printf(script, "\n");
}

/* Returns what follows the mark in the step's output: empty if there is none, NULL on failure. */
static char *run_step(struct deployment *one, const char *step, const struct rollout *rollout)
{
    struct arena *arena = &one->arena;
    struct text script = {0}, programs = {0};
    char *output, *mark;

    assign(&script, "step", step);
    assign(&script, "name", one->machine.name);
    assign(&script, "port", one->port ? arena_printf(arena, "%u", one->port) : "");
    assign(&script, "usual_port", arena_printf(arena, "%u", one->usual_port));
    assign(&script, "tunnel", one->machine.is_tunnelled ? "yes" : "");
    assign(&script, "key", rollout ? key_format(rollout->controller).text : "");
    for (size_t i = 0; rollout && i < rollout->programs.count; i++)
        text_join(&programs, " ", rollout->programs.list[i].name);
    assign(&script, "programs", text_finish(&programs, arena));
    text_printf(&script, "set --");
    for (size_t i = 0; rollout && i < rollout->flag_count; i++) {
        text_printf(&script, " ");
        text_shell_word(&script, rollout->flags[i]);
    }
    text_printf(&script, "\n%s", embedded_text("controller/fleet/", "remote", ".sh"));
    output = ssh_run(&one->machine, "sh", &script, arena, &one->error);
    text_free(&script);
    mark = output ? strstr(output, MARK) : NULL;
    if (mark)
        mark[strcspn(mark, "\n")] = '\0';
    return mark ? mark + strlen(MARK) : output ? output + strlen(output) : NULL;
}

/* `system` is what uname says: "Linux armv7l". */
static int choose_arch(struct deployment *one, char *system)
{
    const char *os = strsep(&system, " ");

    for (size_t i = 0; system && !strcmp(os, "Linux") && i < COUNT_OF(arches); i++) {
        if (words_contain(arches[i].uname, system)) {
            one->arch = arches[i].debian;
            return 0;
        }
    }
    return fail(&one->error,
                "there is no agent for the architecture %s %s; build one there with `make "
                "agent`, and start it by hand",
                os, system ? system : "");
}

static int read_agent(struct deployment *one, struct text *program)
{
    const char *path = home_static_program(one->arch, "iolab-agent", &one->arena, &one->error);

    if (path && file_read(path, MAX_AGENT_BYTES, program))
        return fail_code(&one->error, errno, "cannot read %s", path);
    return path ? 0 : -1;
}

bool deploy_name_is_safe(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name ? *at != '_' : !strchr("._-", *at)))
            return false;
    return *name && strlen(name) <= MAX_NAME_BYTES;
}

/* The names have only letters, digits and "._-", so they are safe in a command. */
static int send_file(struct deployment *one, const char *program, const struct text *contents)
{
    const char *command =
        arena_printf(&one->arena, "sh -c 'cat >\"$HOME/.iolab-agent-%s.new%s%s\"'",
                     one->machine.name, program ? "+" : "", program ? program : "");

    return ssh_run(&one->machine, command, contents, &one->arena, &one->error) ? 0 : -1;
}

/* The processors that an ELF file is for; 0 for a script. A 64-bit one may run the 32-bit code. */
static unsigned family_of(const struct text *file)
{
    const unsigned char *header = (const unsigned char *)file->data;
    size_t at = offsetof(Elf32_Ehdr, e_machine);
    unsigned machine;

    if (file->length < sizeof(Elf32_Ehdr) || memcmp(header, ELFMAG, SELFMAG) != 0)
        return 0;
    machine = header[EI_DATA] == ELFDATA2MSB ? header[at] * 256u + header[at + 1]
                                             : header[at + 1] * 256u + header[at];
    return machine == EM_386 ? EM_X86_64 : machine == EM_ARM ? EM_AARCH64 : machine;
}

static int read_program(struct deployment *one, const char *path, const struct text *agent,
                        struct text *program)
{
    if (file_read(path, MAX_PROGRAM_BYTES, program))
        return fail(&one->error,
                    "cannot carry %s over: %s; put it there yourself, and give --allow-program",
                    path, errno == EFBIG ? "it is larger than 256 MiB" : strerror(errno));
    if (family_of(program) && family_of(program) != family_of(agent))
        return fail(&one->error,
                    "%s is not built for %s; deploy to each architecture apart, with its own build",
                    path, one->arch);
    return 0;
}

/* Every file is read before any is sent, so that a fault in one leaves nothing there. */
static int upload(struct deployment *one, const struct rollout *rollout)
{
    size_t count = rollout->programs.count;
    struct text agent = {0}, *programs = arena_calloc(&one->arena, count, sizeof *programs);
    int status = read_agent(one, &agent);

    for (size_t i = 0; i < count && !status; i++)
        status = read_program(one, rollout->programs.list[i].path, &agent, &programs[i]);
    for (size_t i = 0; i < count; i++) {
        status = status ? status : send_file(one, rollout->programs.list[i].name, &programs[i]);
        text_free(&programs[i]);
    }
    status = status ? status : send_file(one, NULL, &agent);
    text_free(&agent);
    return status;
}

/* It ends with ":PORT KEY". The host is ssh's, which this machine can reach even through a NAT. */
static int read_announcement(struct deployment *one, const char *host, char *line)
{
    char *key = strrchr(line, ' '), *port = strrchr(line, ':');

    if (!key || !port || key_parse(key + 1, &one->machine.key, &one->error))
        return fail(&one->error, "the agent did not say where it listens");
    one->machine.address =
        arena_strdup(&one->arena, address_format(one->machine.is_tunnelled ? "127.0.0.1" : host,
                                                 (unsigned)strtoul(port + 1, NULL, 10))
                                      .text);
    return 0;
}

static int start_one(struct deployment *one, const struct rollout *rollout)
{
    char *host = ssh_real_host(&one->machine, &one->arena, &one->error), *said;

    if (!host || !(said = run_step(one, "probe", rollout)) || choose_arch(one, said) ||
        upload(one, rollout) || !(said = run_step(one, "start", rollout)))
        return -1;
    return read_announcement(one, host, said);
}

struct queue {
    const struct rollout *rollout;
    int (*act)(struct deployment *one, const struct rollout *rollout);
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct queue *queue = argument;

    for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->rollout->count;) {
        struct deployment *one = &queue->rollout->list[i];

        one->failed = one->failed || queue->act(one, queue->rollout);
    }
    return NULL;
}

static void act_on_all(const struct rollout *rollout,
                       int (*act)(struct deployment *, const struct rollout *))
{
    struct queue queue = {rollout, act, 0};
    pthread_t helpers[SSH_AT_A_TIME - 1];
    size_t count = 0;

    while (count + 1 < MIN(rollout->count, SSH_AT_A_TIME) &&
           !pthread_create(&helpers[count], NULL, work, &queue))
        count++;
    work(&queue);
    while (count)
        pthread_join(helpers[--count], NULL);
}

void deploy_start(const struct rollout *rollout)
{
    act_on_all(rollout, start_one);
}

static int persist_one(struct deployment *one, const struct rollout *rollout)
{
    const char *said = run_step(one, "persist", rollout);

    one->after_reboot = said ? said
                             : arena_printf(&one->arena, "It may not come back after a reboot: %s",
                                            one->error.text);
    return 0;
}

void deploy_persist(const struct rollout *rollout)
{
    act_on_all(rollout, persist_one);
}

void deploy_undo(struct deployment *one)
{
    struct error reason = one->error;

    if (run_step(one, "undo", NULL))
        one->error = reason;
    else
        (void)fail_at(&one->error, "%s; and it could not be taken back", reason.text);
}

int deploy_remove(const struct machine *machine, const char **note, struct arena *arena,
                  struct error *err)
{
    struct deployment one = {.machine = *machine};

    if (!machine->ssh)
        return fail(err,
                    "%s was not deployed by iolab; run `iolab-agent --stop` there, and drop --stop",
                    machine->name);
    *note = ssh_check_destination(machine->ssh, &one.error) ? NULL : run_step(&one, "remove", NULL);
    arena_move(arena, &one.arena);
    *err = one.error;
    return *note ? 0 : fail_at(err, "%s", machine->name);
}
