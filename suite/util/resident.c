#include "util/resident.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct resident {
    GPid pid;
    int socket; /* not a pipe, which would answer a write to a dead child with a signal */
    double silent_s;
};

struct resident *resident_start(const char *const *argv, struct place place, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, "cannot start %s: %s", argv[0], g_strerror(errno));
        return NULL;
    }
    struct resident resident = {.socket = ends[0]};
    int replies = fcntl(ends[1], F_DUPFD_CLOEXEC, 0);
    bool started = process_start(argv, place, ends[1], replies, &resident.pid, error);
    close(ends[1]);
    close(replies);
    if (!started)
        close(ends[0]);
    return started ? g_memdup2(&resident, sizeof resident) : NULL;
}

GPid resident_process(const struct resident *resident) {
    return resident->pid;
}

void resident_tell(const struct resident *resident, const char *request) {
    send(resident->socket, request, strlen(request), MSG_NOSIGNAL);
}

bool resident_stirs_within(const struct resident *resident, double timeout_s) {
    return poll(&(struct pollfd){.fd = resident->socket, .events = POLLIN}, 1,
                (int)(timeout_s * 1000)) > 0;
}

char *resident_ask(struct resident *resident, const char *request, double timeout_s) {
    g_autoptr(GString) line = g_string_new(NULL);
    resident_tell(resident, request);
    for (;;) {
        char piece[1 << 14];
        int ready = poll(&(struct pollfd){.fd = resident->socket, .events = POLLIN}, 1,
                         (int)(timeout_s * 1000));
        if (ready < 0 && errno == EINTR)
            continue;
        resident->silent_s = ready == 0 ? timeout_s : 0;
        ssize_t size = ready > 0 ? recv(resident->socket, piece, sizeof piece, MSG_PEEK) : 0;
        const char *end = size > 0 ? memchr(piece, '\n', size) : NULL;
        if (size <= 0 || (size = read(resident->socket, piece, end ? end - piece + 1 : size)) <= 0)
            return NULL;
        g_string_append_len(line, piece, size);
        if (piece[size - 1] == '\n')
            return g_strndup(line->str, line->len - 1);
    }
}

bool resident_was_silent(const struct resident *resident) {
    return resident->silent_s > 0;
}

char *resident_finish(struct resident *resident, double timeout_s) {
    if (!resident)
        return NULL;
    struct resident ended = *resident;
    g_free(resident);
    close(ended.socket);
    g_autofree char *ending = process_finish(ended.pid, ended.silent_s ? 0 : timeout_s);
    return ending && ended.silent_s ? g_strdup_printf("did not end within %g s", ended.silent_s)
                                    : g_steal_pointer(&ending);
}
