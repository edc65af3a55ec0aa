#include "proto/operation.h"

#include "common/text.h"

const struct operation operations[OPERATIONS] = {
    [DIR_READ] = {"read", "read", .moves_data = true, .has_buffer = true, .half = READ_HALF},
    [DIR_WRITE] = {"write", "wrote", .moves_data = true, .has_buffer = true, .modifies = true,
                   .half = WRITE_HALF},
    [DIR_SYNC] = {"sync", "synced", .moves_data = false},
    [DIR_EXEC] = {"exec", "ran", .modifies = true},
    [DIR_TRIM] = {"trim", "did", .moves_data = true, .modifies = true, .half = WRITE_HALF},
    [DIR_MIXED] = {"mixed", "did", .moves_data = true},
};

const struct operation *operation_find(const char *name)
{
    for (const struct operation *one = operations; one < operations + OPERATIONS; one++)
        if (text_equal(one->name, name))
            return one;
    return NULL;
}
