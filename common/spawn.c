#include "common/spawn.h"

#include <spawn.h>

extern char **environ;

int spawn_start(struct spawn spawn, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int code = posix_spawn_file_actions_init(&actions);

    if (code)
        return code;
    code = posix_spawnattr_init(&attributes);
    if (!code) {
        code = posix_spawnattr_setflags(&attributes, spawn.own_group ? POSIX_SPAWN_SETPGROUP : 0);
        for (size_t i = 0; !code && i < spawn.fd_count; i++)
            if (spawn.fds[i] >= 0)
                code = posix_spawn_file_actions_adddup2(&actions, spawn.fds[i], (int)i);
        if (!code)
            code = posix_spawnp(pid, spawn.program, &actions, &attributes, spawn.argv, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return code;
}
