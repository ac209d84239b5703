#include "observe/calls.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(word, ...)                                                                            \
    { #word, SYS_##word, __VA_ARGS__ }
/* Newer than some systems' headers. Such calls have one number on every processor. */
#define NEW_CALL(word, number, ...)                                                                \
    { #word, number, __VA_ARGS__ }

static const struct call calls[] = {
    CALL(openat, ACT_OPEN, true, {1, 2}, .flags = 3),
    NEW_CALL(openat2, 437, ACT_OPEN_HOW, true, {1, 2}, .flags = 3),
    CALL(execve, ACT_EXECUTE, true, .from = {0, 1}),
    CALL(execveat, ACT_EXECUTE, true, {1, 2}, .flags = 5),
    CALL(connect, .action = ACT_CONNECT),
    CALL(ptrace, .action = ACT_ESCAPE),
    CALL(chroot, .action = ACT_ESCAPE),
    CALL(pivot_root, .action = ACT_ESCAPE),
    CALL(mount, .action = ACT_ESCAPE),
    CALL(setns, .action = ACT_ESCAPE),
    CALL(open_by_handle_at, .action = ACT_ESCAPE),
    NEW_CALL(move_mount, 429, .action = ACT_ESCAPE),
    NEW_CALL(io_uring_setup, 425, .action = ACT_REFUSE),
    CALL(newfstatat, ACT_LOOK, true, {1, 2}, .flags = 4),
    CALL(statx, ACT_LOOK, true, {1, 2}, .flags = 3),
    CALL(statfs, ACT_LOOK, true, .from = {0, 1}),
    CALL(faccessat, ACT_LOOK, true, .from = {1, 2}),
    NEW_CALL(faccessat2, 439, ACT_LOOK, true, {1, 2}, .flags = 4),
    CALL(readlinkat, ACT_LOOK, false, .from = {1, 2}),
    CALL(chdir, ACT_LOOK, true, .from = {0, 1}),
    CALL(getxattr, ACT_LOOK, true, .from = {0, 1}),
    CALL(lgetxattr, ACT_LOOK, false, .from = {0, 1}),
    CALL(listxattr, ACT_LOOK, true, .from = {0, 1}),
    CALL(llistxattr, ACT_LOOK, false, .from = {0, 1}),
    CALL(inotify_add_watch, ACT_LOOK, true, .from = {0, 2}),
    CALL(getdents64, .action = ACT_LIST),
    CALL(mkdirat, ACT_CREATE, false, .from = {1, 2}),
    CALL(mknodat, ACT_CREATE, false, .from = {1, 2}),
    CALL(symlinkat, ACT_CREATE, false, .from = {2, 3}),
    CALL(truncate, ACT_MODIFY, true, .from = {0, 1}),
    CALL(fchmodat, ACT_MODIFY, true, .from = {1, 2}),
    NEW_CALL(fchmodat2, 452, ACT_MODIFY, true, {1, 2}, .flags = 4),
    CALL(fchownat, ACT_MODIFY, true, {1, 2}, .flags = 5),
    CALL(utimensat, ACT_MODIFY, true, {1, 2}, .flags = 4),
    CALL(setxattr, ACT_MODIFY, true, .from = {0, 1}),
    CALL(lsetxattr, ACT_MODIFY, false, .from = {0, 1}),
    CALL(removexattr, ACT_MODIFY, true, .from = {0, 1}),
    CALL(lremovexattr, ACT_MODIFY, false, .from = {0, 1}),
    CALL(fchmod, ACT_MODIFY, .from = {1, 0}),
    CALL(fchown, ACT_MODIFY, .from = {1, 0}),
    CALL(fsetxattr, ACT_MODIFY, .from = {1, 0}),
    CALL(fremovexattr, ACT_MODIFY, .from = {1, 0}),
    CALL(unlinkat, ACT_UNLINK, false, {1, 2}, .flags = 3),
    CALL(renameat, ACT_RENAME, false, {1, 2}, .to = {3, 4}),
    CALL(renameat2, ACT_RENAME, false, {1, 2}, {3, 4}, 5),
    CALL(linkat, ACT_LINK, false, {1, 2}, {3, 4}, 5),
#ifdef __x86_64__
    CALL(open, ACT_OPEN, true, {0, 1}, .flags = 2),
    CALL(creat, ACT_REWRITE, true, .from = {0, 1}),
    CALL(stat, ACT_LOOK, true, .from = {0, 1}),
    CALL(lstat, ACT_LOOK, false, .from = {0, 1}),
    CALL(access, ACT_LOOK, true, .from = {0, 1}),
    CALL(readlink, ACT_LOOK, false, .from = {0, 1}),
    CALL(getdents, .action = ACT_LIST),
    CALL(mkdir, ACT_CREATE, false, .from = {0, 1}),
    CALL(mknod, ACT_CREATE, false, .from = {0, 1}),
    CALL(symlink, ACT_CREATE, false, .from = {0, 2}),
    CALL(chmod, ACT_MODIFY, true, .from = {0, 1}),
    CALL(chown, ACT_MODIFY, true, .from = {0, 1}),
    CALL(lchown, ACT_MODIFY, false, .from = {0, 1}),
    CALL(utime, ACT_MODIFY, true, .from = {0, 1}),
    CALL(utimes, ACT_MODIFY, true, .from = {0, 1}),
    CALL(futimesat, ACT_MODIFY, true, .from = {1, 2}),
    CALL(unlink, ACT_UNLINK, false, .from = {0, 1}),
    CALL(rmdir, ACT_REMOVE_FOLDER, false, .from = {0, 1}),
    CALL(rename, ACT_RENAME, false, {0, 1}, .to = {0, 2}),
    CALL(link, ACT_LINK, false, {0, 1}, .to = {0, 2}),
#define OWN_INSTRUCTION_SET AUDIT_ARCH_X86_64
#else
#define OWN_INSTRUCTION_SET AUDIT_ARCH_AARCH64
#endif
};

const struct call *call_at(unsigned long filter_message) {
    return filter_message < G_N_ELEMENTS(calls) ? &calls[filter_message] : NULL;
}

static void emit(GArray *program, int code, unsigned value, int if_so, int if_not) {
    struct sock_filter instruction = BPF_JUMP(code, value, if_so, if_not);
    g_array_append_val(program, instruction);
}

/* It looks at numbers alone, so the kernel lets all other calls by without running it. */
static GArray *write_filter(bool all) {
    GArray *program = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    emit(program, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch), 0, 0);
    emit(program, BPF_JMP | BPF_JEQ, OWN_INSTRUCTION_SET, 1, 0);
    emit(program, BPF_RET, SECCOMP_RET_TRACE | G_N_ELEMENTS(calls), 0, 0);
    emit(program, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (all || calls[i].action < ACT_LOOK) {
            emit(program, BPF_JMP | BPF_JEQ, calls[i].number, 0, 1);
            emit(program, BPF_RET, SECCOMP_RET_TRACE | i, 0, 0);
        }
    emit(program, BPF_RET, SECCOMP_RET_ALLOW, 0, 0);
    return program;
}

/* Without the flag, older kernels turn off store speculation in the process, which slows it. */
bool calls_stop_at(bool all) {
    g_autoptr(GArray) filter = write_filter(all);
    struct sock_fprog program = {filter->len, (void *)filter->data};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                    &program) ||
           !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}
