#include "observe/handling.h"

#include "observe/layer.h"
#include "observe/listing.h"
#include "observe/record.h"
#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The name service, the log, and the GPU's own daemons: none runs a project's code. */
#define HARMLESS_SOCKETS "nscd|/systemd/|/sss/|^/dev/log$|nvidia|^cuda-"

/* To name a version, git reads its own files and whichever of the project's have new times. That
 * differs between any two checkouts, and runs none of them. A line holds a word. */
#define QUESTION_TO_GIT                                                                            \
    "^.*\n((-[Cc]|--git-dir|--work-tree)\n.*\n|--.*\n)*(describe|rev-parse|rev-list|status|log|"   \
    "branch|tag|config|symbolic-ref|ls-files|diff-index|show\n-s)\n"

/* What a handler returns, besides an errno. */
enum { GO_ON = 0, IS_DONE = -1 };

struct handling {
    struct view *view;
    struct tracee *tracee;
    const struct call *call;
    uint64_t flags;
    struct spot from, to;
};

static uint64_t argument(const struct handling *handling, int number) {
    return tracee_argument(handling->tracee, number - 1);
}

static bool is_planned(const struct handling *handling, enum plan_item item) {
    return plan_get(view_plan(handling->view), item);
}

static void note(enum use use, const struct spot *spot) {
    if (spot->path && !spot->is_kept)
        record_add(use, use == USE_WRITTEN ? spot->path : spot->real);
}

static bool opens(const struct call *call) {
    return call->action == ACT_OPEN || call->action == ACT_OPEN_HOW;
}

static bool follows_link(const struct handling *handling) {
    uint64_t flags = handling->flags;
    if (opens(handling->call))
        return !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
    if (handling->call->action == ACT_LINK)
        return flags & AT_SYMLINK_FOLLOW;
    return handling->call->follows && !(flags & AT_SYMLINK_NOFOLLOW);
}

/* Leaves the spot empty where the call is about a descriptor, or is bound to fail. */
static void find(const struct handling *handling, struct call_path where, bool follows,
                 struct spot *spot) {
    uint64_t address = where.path ? argument(handling, where.path) : 0;
    g_autofree char *path = address ? tracee_read_path(handling->tracee, address) : NULL;
    if (!path || !*path)
        return;
    if (record_mark_in(path)) {
        record_add(USE_MARK, record_mark_in(path));
        view_forget(handling->view); /* so that its links are recorded anew */
        return;
    }
    int descriptor = where.folder ? (int)argument(handling, where.folder) : AT_FDCWD;
    g_autofree char *folder = *path == '/' ? NULL : tracee_folder(handling->tracee, descriptor);
    g_autofree char *whole = folder ? g_strconcat(folder, "/", path, NULL) : g_strdup(path);
    if (*whole == '/')
        *spot = view_find(handling->view, whole, follows);
}

/* Sockets are made in such folders, and their addresses are not redirected. */
static bool is_new_and_temporary(const struct handling *handling, const struct spot *spot) {
    g_autofree char *folder = g_path_get_dirname(spot->path);
    return is_planned(handling, PLAN_IS_A_ROUND) && !spot->mode && !spot->is_moved &&
           g_ptr_array_find_with_equal_func(view_plan(handling->view)->items[PLAN_TEMPORARY],
                                            folder, g_str_equal, NULL);
}

static int make_room(const struct handling *handling, struct spot *spot) {
    note(USE_WRITTEN, spot);
    if (!is_new_and_temporary(handling, spot))
        return layer_make_room(handling->view, spot);
    view_make_direct(handling->view, spot->path);
    return GO_ON;
}

static int create(const struct handling *handling, struct spot *spot) {
    return spot->mode ? GO_ON : make_room(handling, spot); /* which fails by itself */
}

static int modify(struct handling *handling) {
    if (!handling->from.mode)
        return GO_ON;
    note(USE_WRITTEN, &handling->from);
    return layer_copy_up(handling->view, &handling->from, false);
}

static int look(const struct handling *handling) {
    if (!S_ISDIR(handling->from.mode))
        note(handling->from.mode ? USE_LOOKED_AT : USE_ABSENT, &handling->from);
    return GO_ON;
}

/* Adding to a log loses nothing. */
static bool adds_to_log(const struct handling *handling) {
    return is_planned(handling, PLAN_IS_A_ROUND) && !handling->from.is_moved &&
           (handling->flags & (O_APPEND | O_TRUNC | O_ACCMODE)) == (O_APPEND | O_WRONLY);
}

static int open_file(struct handling *handling) {
    struct spot *spot = &handling->from;
    uint64_t flags = handling->flags;
    if (flags & O_PATH || (!spot->mode && !(flags & O_CREAT)))
        return look(handling);
    if (spot->mode && !S_ISREG(spot->mode)) {
        if (S_ISDIR(spot->mode))
            note(USE_LISTED, spot);
        return GO_ON;
    }
    if (spot->mode && !(flags & O_TRUNC) && (flags & O_ACCMODE) != O_WRONLY)
        note(handling->tracee->asks_git ? USE_LOOKED_AT : USE_READ, spot);
    if (adds_to_log(handling)) {
        note(USE_WRITTEN, spot);
        return GO_ON;
    }
    if (!spot->mode || (flags & O_CREAT && flags & O_EXCL))
        return create(handling, spot);
    return flags & (O_ACCMODE | O_TRUNC) ? modify(handling) : GO_ON;
}

/* An observed process gains no rights, so sudo and the like fail. */
static int execute(const struct handling *handling) {
    const struct spot *spot = &handling->from;
    struct stat status;
    note(spot->mode ? USE_READ : USE_ABSENT, spot);
    if (spot->mode & S_ISUID && stat(spot->real, &status) == 0 && status.st_uid != geteuid()) {
        g_autofree char *why = g_strdup_printf("it ran %s, which changes the user", spot->real);
        record_add(USE_BLIND, why);
    }
    return GO_ON;
}

static int remove_file(struct handling *handling, bool as_folder) {
    struct spot *spot = &handling->from;
    if (!spot->mode)
        return GO_ON;
    note(USE_WRITTEN, spot);
    if (S_ISDIR(spot->mode))
        view_forget(handling->view);
    if (spot->is_direct)
        return GO_ON;
    int cause = layer_remove(handling->view, spot, as_folder);
    return cause ? cause : IS_DONE;
}

static int clear_destination(struct handling *handling) {
    struct spot *to = &handling->to;
    if (!to->mode || to->is_direct)
        return GO_ON;
    if (handling->flags & RENAME_NOREPLACE)
        return EEXIST;
    if (S_ISDIR(handling->from.mode) || S_ISDIR(to->mode))
        return layer_remove(handling->view, to, S_ISDIR(handling->from.mode));
    return GO_ON;
}

static int rename_file(struct handling *handling) {
    struct spot *from = &handling->from, *to = &handling->to;
    view_forget(handling->view);
    if ((!from->mode && !from->is_kept) || g_strcmp0(from->path, to->path) == 0)
        return GO_ON;
    note(USE_WRITTEN, from);
    int cause = handling->flags & RENAME_EXCHANGE ? layer_copy_up(handling->view, to, true)
                                                  : clear_destination(handling);
    cause = cause ? cause : layer_copy_up(handling->view, from, true);
    cause = cause ? cause : make_room(handling, to);
    cause = cause ? cause : layer_hide_below(handling->view, to);
    return cause ? cause : layer_hide_below(handling->view, from);
}

static int act_on_paths(struct handling *handling) {
    switch (handling->call->action) {
    case ACT_REWRITE: handling->flags = O_WRONLY | O_CREAT | O_TRUNC; return open_file(handling);
    case ACT_EXECUTE: return execute(handling);
    case ACT_LOOK: return look(handling);
    case ACT_CREATE: return create(handling, &handling->from);
    case ACT_MODIFY: return modify(handling);
    case ACT_UNLINK: return remove_file(handling, handling->flags & AT_REMOVEDIR);
    case ACT_REMOVE_FOLDER: return remove_file(handling, true);
    case ACT_RENAME: return rename_file(handling);
    case ACT_LINK: look(handling); return create(handling, &handling->to);
    default: return open_file(handling);
    }
}

static bool is_in_layers(const struct spot *spot) {
    return spot->path && !spot->is_direct;
}

static bool may_write(const struct handling *handling) {
    return opens(handling->call) ? handling->flags & (O_ACCMODE | O_CREAT | O_TRUNC)
                                 : handling->call->action > ACT_LIST;
}

/* The scratch must be there before anything is changed, since the call is then made anew. */
static bool may_be_redirected(const struct handling *handling) {
    return handling->from.is_moved || handling->to.is_moved ||
           (may_write(handling) && (is_in_layers(&handling->from) || is_in_layers(&handling->to)));
}

/* A folder, or a file that is open for reading, may be the real one. That keeps its attributes. */
static void guard_open_file(const struct handling *handling) {
    int folder = handling->call->from.folder;
    g_autofree char *real =
        folder ? tracee_folder(handling->tracee, (int)argument(handling, folder)) : NULL;
    if (!real)
        return;
    g_auto(Spot) spot = view_find(handling->view, real, false);
    if (!spot.is_direct && spot.mode && g_str_equal(spot.path, real))
        tracee_answer(handling->tracee, 0);
}

static void handle_paths(struct handling *handling) {
    const struct call *call = handling->call;
    find(handling, call->from, follows_link(handling), &handling->from);
    find(handling, call->to, false, &handling->to);
    if (call->action == ACT_MODIFY && !handling->from.path)
        guard_open_file(handling);
    if (call->to.path ? !handling->to.path || (!handling->from.path && call->action == ACT_RENAME)
                      : !handling->from.path)
        return;
    int outcome = handling->from.error ? handling->from.error : handling->to.error;
    if (outcome) {
        look(handling);
        if (may_be_redirected(handling))
            tracee_answer(handling->tracee, -outcome);
    } else if (!handling->tracee->scratch && may_be_redirected(handling)) {
        tracee_map_scratch(handling->tracee);
    } else if ((outcome = act_on_paths(handling))) {
        tracee_answer(handling->tracee, outcome == IS_DONE ? 0 : -outcome);
    } else {
        if (handling->from.is_moved)
            tracee_replace_path(handling->tracee, call->from.path - 1, 0, handling->from.real);
        if (handling->to.is_moved)
            tracee_replace_path(handling->tracee, call->to.path - 1, 1, handling->to.real);
    }
}

static void note_server(const struct handling *handling) {
    union {
        struct sockaddr_un local;
        char with_end[sizeof(struct sockaddr_un) + 1];
    } address = {.with_end = ""};
    tracee_read(handling->tracee, argument(handling, 2), &address,
                MIN((socklen_t)argument(handling, 3), sizeof address.local));
    const char *name = address.local.sun_path + !address.local.sun_path[0];
    if (address.local.sun_family != AF_UNIX ||
        !g_regex_match_simple(HARMLESS_SOCKETS, name, G_REGEX_RAW, 0))
        record_add(USE_SERVER, "");
}

static void note_escape(const struct call *call) {
    g_autofree char *why = call ? g_strdup_printf("it made the system call %s", call->name)
                                : g_strdup("it ran a 32-bit program");
    record_add(USE_BLIND, why);
}

void handle_call(struct view *view, struct tracee *tracee, const struct call *call) {
    struct handling handling = {view, tracee, .call = call};
    if (!call || call->action == ACT_ESCAPE) {
        note_escape(call);
    } else if (call->action == ACT_REFUSE) {
        record_add(USE_REFUSED, call->name);
        tracee_answer(tracee, -ENOSYS);
    } else if (call->action == ACT_CONNECT) {
        note_server(&handling);
    } else if (call->action == ACT_LIST) {
        if (is_planned(&handling, PLAN_TREE))
            listing_answer(view, tracee);
    } else {
        handling.flags = call->flags ? argument(&handling, call->flags) : 0;
        if (call->action == ACT_OPEN_HOW)
            tracee_read(tracee, handling.flags, &handling.flags, sizeof handling.flags);
        handle_paths(&handling);
    }
    spot_clear(&handling.from);
    spot_clear(&handling.to);
}

static bool asks_git(pid_t id) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", id), *words = NULL;
    gsize size = 0;
    g_file_get_contents(path, &words, &size, NULL);
    for (gsize i = 0; i < size; i++)
        words[i] = words[i] ? words[i] : '\n';
    return words && g_regex_match_simple(QUESTION_TO_GIT, words, G_REGEX_RAW, 0);
}

void handle_new_program(struct view *view, struct tracee *tracee) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", tracee->id);
    g_autofree char *program = g_file_read_link(link, NULL);
    if (!program)
        return;
    tracee->asks_git = g_str_has_suffix(program, "/git") && asks_git(tracee->id);
    g_auto(Spot) spot = view_find(view, program, false);
    if (!spot.is_kept)
        record_add(USE_READ, program);
}
