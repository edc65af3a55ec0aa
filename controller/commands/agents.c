#include "controller/commands/command.h"

#include <string.h>

#include "controller/fleet/home.h"
#include "controller/fleet/links.h"
#include "controller/output/console.h"
#include "controller/plan/suggest.h"
#include "proto/units.h"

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

    if (inventory_load(&machines, &call->arena, err) || home_keys(&keys, err) ||
        links_open(&links, &machines, &keys, (struct link_handler){0}, err))
        return -1;
    for (size_t i = 0; i < links.count; i++)
        while (links.list[i].state != LINK_UP && links.list[i].state != LINK_DOWN)
            links_pump(&links, -1);
    for (size_t i = 0; i < links.count; i++)
        table_add_new(&table, describe(&links.list[i]));
    table_end(&table);
    for (size_t i = 0; i < links.count; i++)
        if (links.list[i].state == LINK_DOWN)
            console_say("%s: %s", machines.list[i].name, links.list[i].error.text);
    if (!machines.count)
        console_say("No machine is registered. Start iolab-agent on one, and run what it prints.");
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

static int manage_agents(struct invocation *call, struct error *err)
{
    struct suggestion action = {.typed = call->operands.count ? call->operands.list[0] : "list"};

    if (!strcmp(action.typed, "add"))
        return add_agent(call, err);
    if (invocation_value(call, "tag"))
        return fail(err, "--tag goes with `iolab agents add`; add the machine again to change it");
    if (!strcmp(action.typed, "remove") && call->operands.count == 2)
        return inventory_remove(call->operands.list[1], err);
    if (!strcmp(action.typed, "remove"))
        return fail(err, "agents remove takes one NAME; `iolab agents` lists them");
    if (!strcmp(action.typed, "list") && call->operands.count <= 1)
        return list_agents(call, err);
    suggestion_offer_words(&action, "add remove");
    return fail(err, "agents cannot '%s'; %s", action.typed,
                suggestion_or(&action, "see `iolab agents --help`"));
}

const struct command agents_command = {
    .name = "agents",
    .settings = "format",
    .lists = "tag",
    .most_operands = 4,
    .run = manage_agents,
};
