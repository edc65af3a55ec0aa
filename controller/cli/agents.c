#include "controller/cli/agents.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/suggest.h"
#include "controller/fleet/home.h"
#include "controller/fleet/links.h"
#include "controller/output/text/console.h"
#include "proto/program.h"

static void put_agent(void (*put)(struct table *, struct cells), struct table *table,
                      const struct link *link)
{
    static const Iolab__Welcome unknown = IOLAB__WELCOME__INIT;
    const struct machine *machine = link->machine;
    const struct error *trouble = machine->caller ? machine->caller->trouble : NULL;
    bool up = link->state == LINK_UP, is_awaited_elsewhere = trouble && trouble->kind == ERROR_BUSY;
    const Iolab__Welcome *welcome = up ? link->welcome : &unknown;

    put(table,
        CELLS(cell_text("name", "machine", machine->name),
              cell_text("address", "address", machine->address),
              cell_text("via", "via",
                        machine->dials_in       ? "dialling in"
                        : machine->is_tunnelled ? "ssh"
                                                : NULL),
              cell_text("state", "state",
                        welcome->holder || is_awaited_elsewhere ? "busy"
                        : up                                    ? "up"
                                                                : "down"),
              cell_text("version", "version", welcome->version),
              cell_text("arch", "arch", welcome->arch), cell_text("os", NULL, welcome->os),
              cell_text("kernel", "kernel", welcome->kernel),
              cell_in(UNIT_NS,
                      cell_datum("clock_offset_ns", "clock offset",
                                 up ? INTEGER(link_clock(link, monotonic_ns()).offset) : NO_DATUM)),
              cell_words("targets", "targets",
                         (struct words){(const char **)welcome->targets, welcome->n_targets}),
              cell_words("settings", "settings",
                         (struct words){(const char **)welcome->settings, welcome->n_settings}),
              cell_words("programs", "programs",
                         (struct words){(const char **)welcome->programs, welcome->n_programs}),
              cell_words("unrestored", NULL,
                         (struct words){(const char **)welcome->unrestored, welcome->n_unrestored}),
              cell_text("boot", "booted by", machine->boot),
              cell_words("tags", "tags", (struct words){machine->tags, machine->tag_count}),
              cell_text("holder", "held by", welcome->holder),
              cell_text("error", NULL, up ? NULL : link->error.text)));
}

static int list_agents(struct invocation *call, struct error *err)
{
    struct table table = {.format = call->format};
    struct machines machines;
    struct keypair keys;
    struct links links;

    if (call->operands.count > 1)
        return fail(err, "agents lists every machine, and takes no names");
    if (inventory_load(&machines, &call->arena, err) || home_keys(&keys, err) ||
        links_greet_all(&links, &machines, &keys, err))
        return -1;
    put_agent(table_head, &table, &(struct link){.machine = &(struct machine){0}});
    FOR_EACH (link, links)
        put_agent(table_add, &table, link);
    table_end(&table);
    FOR_EACH (link, links) {
        if (link->state == LINK_DOWN)
            console_say("%s: %s", link->machine->name, link->error.text);
        for (size_t i = 0; link->state == LINK_UP && i < link->welcome->n_unrestored; i++)
            console_say("%s: NOT PUT BACK: %s", link->machine->name, link->welcome->unrestored[i]);
    }
    if (!machines.count)
        console_say("No machine is registered; `iolab agents deploy HOST --dir DIR` adds one.");
    links_close(&links);
    return EXIT_DONE;
}

int agents_read_boot(struct invocation *call, const char **program, struct error *err)
{
    const char *typed = invocation_value(call, "boot");
    char *path = typed ? file_absolute(typed) : NULL;

    if (path)
        *program = arena_strdup(&call->arena, path);
    free(path);
    return typed && program_check_file(*program, err) ? fail_at(err, "%s", "--boot") : 0;
}

static int add_agent(struct invocation *call, struct error *err)
{
    const char **operands = call->operands.list;
    struct words tags = invocation_values(call, "tag");
    const char *listen = invocation_value(call, "listen");
    struct machine machine = {.tags = tags.list, .tag_count = tags.count, .dials_in = listen};
    bool replaced;

    if (call->operands.count != (listen ? 3 : 4))
        return fail(err, "agents add takes NAME HOST:PORT KEY, or for an agent that dials in, NAME "
                         "--listen HOST:PORT KEY; an agent prints the whole line");
    machine.name = operands[1];
    machine.address = listen ? listen : operands[2];
    if (key_parse(operands[call->operands.count - 1], &machine.key, err))
        return fail(err, "%s; `iolab-agent --print-key` prints it", err->text);
    if (agents_read_boot(call, &machine.boot, err) || inventory_add(&machine, &replaced, err))
        return -1;
    console_say("%s %s.", replaced ? "Replaced" : "Added", machine.name);
    return EXIT_DONE;
}

static int remove_agent(struct invocation *call, struct error *err)
{
    if (call->operands.count != 2)
        return fail(err, "agents remove takes one NAME; `iolab agents` lists them");
    return invocation_value(call, "stop")
               ? agents_stop_and_remove(call, call->operands.list[1], err)
               : inventory_remove(call->operands.list[1], err);
}

static const struct {
    const char *name, *flags;
    int (*act)(struct invocation *call, struct error *err);
} actions[] = {
    {"list", "format", list_agents},
    {"add", "tag boot listen", add_agent},
    {"remove", "stop", remove_agent},
    {"deploy", "tag boot name port program tunnel ssh-option " TARGET_FLAGS, agents_deploy},
};

static int manage_agents(struct invocation *call, struct error *err)
{
    struct suggestion action = {.typed = call->operands.count ? call->operands.list[0] : "list"};

    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        suggestion_offer(&action, actions[i].name);
        if (strcmp(action.typed, actions[i].name) != 0)
            continue;
        for (size_t f = 0; f < call->flag_count; f++)
            if (!words_contain(actions[i].flags, call->flags[f].name))
                return fail(err, "agents %s takes no --%s; see `iolab agents --help`", action.typed,
                            call->flags[f].name);
        return actions[i].act(call, err);
    }
    return fail(err, "agents cannot '%s'; %s", action.typed,
                suggestion_or(&action, "see `iolab agents --help`"));
}

const struct command agents_command = {
    .name = "agents",
    .switches = "stop tunnel",
    .settings = "format name port boot listen",
    .lists = "tag program ssh-option " TARGET_FLAGS,
    .most_operands = SIZE_MAX,
    .run = manage_agents,
};
