/* agents deploy, and agents remove --stop. */
#include "controller/cli/agents.h"

#include <ctype.h>
#include <string.h>

#include "controller/fleet/deploy.h"
#include "controller/fleet/home.h"
#include "controller/fleet/links.h"
#include "controller/fleet/ssh.h"
#include "controller/output/text/console.h"
#include "proto/bounds.h"

static int read_targets(struct invocation *call, struct rollout *rollout, struct error *err)
{
    bool has_target = false;

    for (size_t i = 0; i < call->flag_count; i++) {
        const struct plan_flag *flag = &call->flags[i];

        if (!words_contain(TARGET_FLAGS, flag->name))
            continue;
        if (!text_is_plain(flag->value))
            return fail(err, "--%s has a control character; retype it", flag->name);
        *ARENA_PUSH(&call->arena, rollout->flags, rollout->flag_count) =
            arena_printf(&call->arena, "--%s=%s", flag->name, flag->value);
        has_target |= !words_contain(GRANT_FLAGS, flag->name);
    }
    return has_target ? 0 : fail(err, "give --dir DIR: where trials may run there");
}

static int read_program(const char *text, struct rollout *rollout, struct arena *arena,
                        struct error *err)
{
    struct program_grant grant;

    if (program_read_grant(text, &grant, arena, err))
        return -1;
    if (!deploy_name_is_safe(grant.name))
        return fail(err, "a program's name has only letters, digits and \"._-\"; write NAME=FILE");
    FOR_EACH (earlier, rollout->programs)
        if (!strcmp(earlier->name, grant.name))
            return fail(err, "two programs are called %s; tell them apart with NAME=", grant.name);
    *ARENA_PUSH(arena, rollout->programs.list, rollout->programs.count) = grant;
    return program_check_file(grant.path, err);
}

static int read_programs(struct invocation *call, struct rollout *rollout, struct error *err)
{
    struct words given = invocation_values(call, "program");

    FOR_EACH (text, given)
        if (read_program(*text, rollout, &call->arena, err))
            return fail_at(err, "--program %s", *text);
    return 0;
}

/* A machine goes by its host, with anything that is unusual in a file's name made a dash. */
static int name_machine(struct invocation *call, struct machine *machine, struct error *err)
{
    const char *given = invocation_value(call, "name"), *at = strrchr(machine->ssh, '@');
    char *name = arena_strdup(&call->arena, given ? given : at ? at + 1 : machine->ssh);

    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("._-", *letter))
            *letter = letter == name ? '_' : '-';
    machine->name = name;
    if (given && (strcmp(given, name) != 0 || call->operands.count > 2))
        return fail(err, "--name is for one host, and has only letters, digits and \"._-\"");
    return inventory_check_name(name, err);
}

/* A machine that is deployed again keeps its port and tunnel; and unless given others, its tags and
 * ssh options. */
static void inherit(struct deployment *one, const struct machine *known)
{
    struct address address;

    if (known->ssh && !address_parse(known->address, &address, &one->error))
        one->usual_port = address.port;
    one->machine.boot = known->boot;
    one->machine.is_tunnelled |= known->is_tunnelled;
    if (!one->machine.ssh_options.count)
        one->machine.ssh_options = known->ssh_options;
    if (!one->machine.tag_count) {
        one->machine.tags = known->tags;
        one->machine.tag_count = known->tag_count;
    }
}

static int read_hosts(struct invocation *call, const struct machines *known,
                      struct rollout *rollout, struct error *err)
{
    struct words tags = invocation_values(call, "tag"),
                 given = invocation_values(call, "ssh-option"), for_ssh = {0};
    uint64_t port = 0;

    FOR_EACH (option, given)
        if (ssh_read_option(*option, &for_ssh, &call->arena, err))
            return fail_at(err, "%s", "--ssh-option");
    if (invocation_number(call, "port", 1, 65535, &port, err))
        return -1;
    for (size_t i = 0; i < tags.count; i++)
        if (inventory_check_name(tags.list[i], err))
            return fail_at(err, "%s", "--tag");
    for (size_t i = 1; i < call->operands.count; i++) {
        struct deployment *one = ARENA_PUSH(&call->arena, rollout->list, rollout->count);

        one->machine = (struct machine){.ssh = call->operands.list[i],
                                        .tags = tags.list,
                                        .tag_count = tags.count,
                                        .ssh_options = for_ssh,
                                        .is_tunnelled = invocation_value(call, "tunnel")};
        one->port = (unsigned)port;
        one->usual_port = DEFAULT_PORT;
        if (ssh_check_destination(one->machine.ssh, err) || name_machine(call, &one->machine, err))
            return -1;
        for (const struct deployment *earlier = rollout->list; earlier < one; earlier++)
            if (!strcmp(earlier->machine.name, one->machine.name))
                return fail(err, "%s is named twice; deploy one with --name", one->machine.name);
        if (inventory_find(known, one->machine.name))
            inherit(one, inventory_find(known, one->machine.name));
        if (agents_read_boot(call, &one->machine.boot, err))
            return -1;
    }
    return rollout->count ? 0 : fail(err, "name the hosts, as in `iolab agents deploy pi@arm1`");
}

/* With `known`, fails those whose old agents are busy. Otherwise, those whose new ones are down. */
static int call_agents(const struct rollout *rollout, const struct machines *known,
                       const struct keypair *keys, struct arena *arena, struct error *err)
{
    struct deployment **called = arena_calloc(arena, rollout->count, sizeof *called);
    struct machines machines = {0};
    struct links links;

    for (struct deployment *one = rollout->list; one < rollout->list + rollout->count; one++) {
        const struct machine *machine =
            known ? inventory_find(known, one->machine.name) : &one->machine;

        if (machine && !one->failed) {
            called[machines.count] = one;
            *ARENA_PUSH(arena, machines.list, machines.count) = *machine;
        }
    }
    if (links_greet_all(&links, &machines, keys, err))
        return -1;
    for (size_t i = 0; i < links.count; i++) {
        const struct link *link = &links.list[i];

        if (known && link->state == LINK_UP && link->welcome->holder) {
            called[i]->failed = true;
            error_set(&called[i]->error, ERROR_BUSY,
                      "it is serving a run for %s; let that end first", link->welcome->holder);
        } else if (!known && link->state != LINK_UP) {
            called[i]->failed = true;
            if (link->machine->is_tunnelled)
                called[i]->error = link->error;
            else
                error_set(&called[i]->error, ERROR_FAILED,
                          "its agent started, but cannot be reached at %s; add --tunnel to go "
                          "through ssh, or open that port to this machine",
                          link->machine->address);
            deploy_undo(called[i]);
        }
    }
    links_close(&links);
    return 0;
}

static int enrol(struct deployment *one, const struct machine *known)
{
    /* A host that was installed anew has a new key, and is still the same machine. */
    if (!one->failed && known && !key_equal(&known->key, &one->machine.key) &&
        (!known->ssh || strcmp(known->ssh, one->machine.ssh) != 0)) {
        error_set(&one->error, ERROR_REFUSED,
                  "%s is another agent, at %s; remove that first, or give --name", known->name,
                  known->address);
        one->failed = true;
        deploy_undo(one);
    }
    if (!one->failed && inventory_add(&one->machine, &one->is_upgrade, &one->error)) {
        one->failed = true;
        deploy_undo(one);
    }
    return one->failed ? EXIT_INCOMPLETE : EXIT_DONE;
}

static void tell_outcome(const struct deployment *one)
{
    const struct machine *machine = &one->machine;

    if (one->failed)
        console_say("%s: %s", machine->ssh, one->error.text);
    else
        console_say("%s %s (%s) %s %s. %s", one->is_upgrade ? "Upgraded" : "Added", machine->name,
                    one->arch, machine->is_tunnelled ? "through ssh to" : "at",
                    machine->is_tunnelled ? machine->ssh : machine->address, one->after_reboot);
}

int agents_deploy(struct invocation *call, struct error *err)
{
    struct rollout rollout = {0};
    struct machines known;
    struct keypair keys;
    int code = EXIT_DONE;

    if (inventory_load(&known, &call->arena, err) || read_hosts(call, &known, &rollout, err) ||
        read_targets(call, &rollout, err) || read_programs(call, &rollout, err) ||
        home_keys(&keys, err) || call_agents(&rollout, &known, &keys, &call->arena, err))
        return -1;
    rollout.controller = &keys.public_key;
    deploy_start(&rollout);
    if (call_agents(&rollout, NULL, &keys, &call->arena, err))
        code = -1;
    FOR_EACH (one, rollout)
        if (code >= 0 && enrol(one, inventory_find(&known, one->machine.name)))
            code = EXIT_INCOMPLETE;
    if (code >= 0)
        deploy_persist(&rollout);
    FOR_EACH (one, rollout) {
        if (code >= 0)
            tell_outcome(one);
        arena_free(&one->arena);
    }
    return code;
}

int agents_stop_and_remove(struct invocation *call, const char *name, struct error *err)
{
    struct deployment one = {.machine.name = name};
    const struct machine *machine;
    struct machines known;
    struct keypair keys;
    const char *note;

    if (inventory_load(&known, &call->arena, err) || home_keys(&keys, err) ||
        call_agents(&(struct rollout){.list = &one, .count = 1}, &known, &keys, &call->arena, err))
        return -1;
    if (one.failed) {
        console_say("%s: %s", name, one.error.text);
        return EXIT_INCOMPLETE;
    }
    machine = inventory_find(&known, name);
    if (machine && deploy_remove(machine, &note, &call->arena, err)) {
        console_say("iolab: %s. It is still registered.", err->text);
        return machine->ssh ? EXIT_INCOMPLETE : EXIT_USAGE;
    }
    if (machine && *note)
        console_say("%s: %s", name, note);
    return inventory_remove(name, err);
}
