#include "proto/operation.h"

#include "common/text.h"

const struct operation operations[OPERATIONS] = {
    [DIR_READ] = {"read", "read", .is_main = true, .moves_data = true, .has_buffer = true},
    [DIR_WRITE] = {"write", "wrote", .is_main = true, .moves_data = true, .has_buffer = true,
                   .modifies = true, .half = WRITE_HALF},
    [DIR_SYNC] = {"sync", "synced", .is_main = false},
    [DIR_EXEC] = {"exec", "ran", .modifies = true},
    [DIR_TRIM] = {"trim", "trimmed", .is_main = true, .moves_data = true, .modifies = true,
                  .half = WRITE_HALF},
    [DIR_CREATE] = {"create", "created", .is_main = true, .modifies = true},
    [DIR_STAT] = {"stat", "statted", .is_main = true},
    [DIR_DELETE] = {"delete", "deleted", .is_main = true, .modifies = true},
    [DIR_MAP] = {"map", "mapped", .is_main = false},
    [DIR_UNMAP] = {"unmap", "unmapped", .is_main = false},
    [DIR_MIXED] = {"mixed", "did", .is_main = true, .moves_data = true},
};

const struct operation *operation_find(const char *name)
{
    for (const struct operation *one = operations; one < operations + OPERATIONS; one++)
        if (text_equal(one->name, name))
            return one;
    return NULL;
}
