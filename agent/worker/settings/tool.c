#include "agent/worker/settings/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "common/spawn.h"

#define OUTPUT_KEPT 4096
#define COMPLAINT_KEPT 300

enum {
    LOCK = STDERR_FILENO + 1,
    DESCRIPTORS
};

char *tool_find(const char *name, struct arena *arena)
{
    const char *usual = getenv("PATH");
    char *rest = arena_printf(arena, "%s:/usr/sbin:/sbin:/usr/bin:/bin", usual ? usual : "");

    for (const char *directory; (directory = strsep(&rest, ":"));) {
        char *path = arena_printf(arena, "%s/%s", directory, name);

        if (*directory == '/' && !access(path, X_OK))
            return path;
    }
    return NULL;
}

static char *end_of(int fd, size_t most, struct arena *arena)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = arena_calloc(arena, most + 1, 1);

    return pread(fd, text, most, MAX(size - (off_t)most, 0)) < 0 ? text : text_trim(text);
}

static char *await(pid_t pid, const char *program, const int *fds, struct arena *arena,
                   struct error *err)
{
    int status = 0;
    char *complaint;

    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (!status)
        return end_of(fds[STDOUT_FILENO], OUTPUT_KEPT, arena);
    complaint = end_of(fds[STDERR_FILENO], COMPLAINT_KEPT, arena);
    for (char *at = complaint; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    error_set(err, ERROR_FAILED, "%s %s %d%s%s", program,
              WIFEXITED(status) ? "exited with" : "died of signal",
              WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), *complaint ? ": " : "",
              complaint);
    return NULL;
}

/* The program inherits the lock. Unlocking, unlike closing, also frees it of any daemon's. */
char *tool_run(const char *state, const char *const *argv, struct arena *arena, struct error *err)
{
    int fds[DESCRIPTORS] = {-1, -1, -1, -1}, code;
    char *output = NULL;
    pid_t pid = 0;

    if ((fds[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0 ||
        (fds[STDOUT_FILENO] = os_shared_memory()) < 0 ||
        (fds[STDERR_FILENO] = os_shared_memory()) < 0 ||
        (fds[LOCK] = open(arena_printf(arena, "%s/tool-lock", state), O_RDWR | O_CREAT | O_CLOEXEC,
                          0600)) < 0 ||
        flock(fds[LOCK], LOCK_EX))
        code = errno;
    else
        code = spawn_start((struct spawn){argv[0], (char *const *)argv, fds, DESCRIPTORS, false},
                           &pid);
    if (code)
        error_set_code(err, code, "cannot run %s", argv[0]);
    else
        output = await(pid, argv[0], fds, arena, err);
    (void)flock(fds[LOCK], LOCK_UN);
    for (size_t i = 0; i < DESCRIPTORS; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return output;
}
