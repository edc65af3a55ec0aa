#include "controller/commands/agents.h"

#include <string.h>

#include "controller/fleet/home.h"
#include "controller/fleet/links.h"
#include "controller/output/console.h"
#include "controller/plan/suggest.h"
#include "proto/clock.h"

static const struct column columns[] = {
    {.key = "name", .title = "machine"},
    {.key = "address", .title = "address"},
    {.key = "state", .title = "state"},
    {.key = "version", .title = "version"},
    {.key = "arch", .title = "arch"},
    {.key = "kernel", .title = "kernel"},
    {.key = "clock_offset_ns", .title = "clock offset", .unit = UNIT_NS},
    {.key = "targets", .title = "targets"},
    {.key = "tags", .title = "tags"},
    {.key = "holder", .title = "held by"},
    {0},
};

static json_t *list_of(const char *const *words, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(words[i]));
    return list;
}

static json_t *describe(const struct link *link)
{
    static const Iolab__Welcome unknown = IOLAB__WELCOME__INIT;
    const struct machine *machine = link->machine;
    bool up = link->state == LINK_UP;
    const Iolab__Welcome *welcome = up ? link->welcome : &unknown;

    return json_pack("{ss ss ss ss? ss? ss? ss? so? so so ss? ss?}", "name", machine->name,
                     "address", machine->address, "state",
                     !up               ? "down"
                     : welcome->holder ? "busy"
                                       : "up",
                     "version", welcome->version, "arch", welcome->arch, "os", welcome->os,
                     "kernel", welcome->kernel, "clock_offset_ns",
                     up ? json_integer(clock_estimate(&link->clock, monotonic_ns()).offset) : NULL,
                     "targets", list_of((const char *const *)welcome->targets, welcome->n_targets),
                     "tags", list_of(machine->tags, machine->tag_count), "holder", welcome->holder,
                     "error", up ? NULL : link->error.text);
}

static int list_agents(struct invocation *call, struct error *err)
{
    struct table table = {.format = call->format, .columns = columns};
    struct machines machines;
    struct keypair keys;
    struct links links;

    if (call->operands.count > 1)
        return fail(err, "agents lists every machine, and takes no names");
    if (inventory_load(&machines, &call->arena, err) || home_keys(&keys, err) ||
        links_greet_all(&links, &machines, &keys, err))
        return -1;
    for (size_t i = 0; i < links.count; i++)
        table_add_new(&table, describe(&links.list[i]));
    table_end(&table);
    for (size_t i = 0; i < links.count; i++)
        if (links.list[i].state == LINK_DOWN)
            console_say("%s: %s", machines.list[i].name, links.list[i].error.text);
    if (!machines.count)
        console_say("No machine is registered; `iolab agents deploy HOST --dir DIR` adds one.");
    links_close(&links);
    return EXIT_DONE;
}

static int add_agent(struct invocation *call, struct error *err)
{
    const char **operands = call->operands.list;
    struct words tags = invocation_values(call, "tag");
    struct machine machine = {.tags = tags.list, .tag_count = tags.count};
    bool replaced;

    if (call->operands.count != 4)
        return fail(err, "agents add takes NAME HOST:PORT KEY; an agent prints the whole line");
    machine.name = operands[1];
    machine.address = operands[2];
    if (key_parse(operands[3], &machine.key, err))
        return fail(err, "%s; `iolab-agent --print-key` prints it", err->text);
    if (inventory_add(&machine, &replaced, err))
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
    {"add", "tag", add_agent},
    {"remove", "stop", remove_agent},
    {"deploy", "tag name port " TARGET_FLAGS, agents_deploy},
};

static int manage_agents(struct invocation *call, struct error *err)
{
    struct suggestion action = {.typed = call->operands.count ? call->operands.list[0] : "list"};

    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        suggestion_offer(&action, actions[i].name);
        if (strcmp(action.typed, actions[i].name) != 0)
            continue;
        for (size_t f = 0; f < call->flag_count; f++)
            if (words_find(actions[i].flags, call->flags[f].name) < 0)
                return fail(err, "agents %s takes no --%s; see `iolab agents --help`", action.typed,
                            call->flags[f].name);
        return actions[i].act(call, err);
    }
    return fail(err, "agents cannot '%s'; %s", action.typed,
                suggestion_or(&action, "see `iolab agents --help`"));
}

const struct command agents_command = {
    .name = "agents",
    .switches = "stop",
    .settings = "format name port",
    .lists = "tag " TARGET_FLAGS,
    .most_operands = SIZE_MAX,
    .run = manage_agents,
};
