#include "observe/tracee.h"

#include "observe/record.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef unsigned long long word;

static bool transfer(enum __ptrace_request request, pid_t id, long set, void *bytes, size_t size) {
    return ptrace(request, id, set, &(struct iovec){bytes, size}) == 0;
}

#if defined(__x86_64__)

static word *argument(struct user_regs_struct *all, int index) {
    return (word *[]){&all->rdi, &all->rsi, &all->rdx, &all->r10, &all->r8, &all->r9}[index];
}

static word *result(struct user_regs_struct *all) {
    return &all->rax;
}

long tracee_call(const struct tracee *tracee) {
    return (long)tracee->entered.orig_rax;
}

static void set_call(struct tracee *tracee, long number) {
    tracee->registers.orig_rax = number;
}

static void step_back(struct user_regs_struct *all) {
    all->rip -= 2;
    all->rax = all->orig_rax;
}

#elif defined(__aarch64__)

static word *argument(struct user_regs_struct *all, int index) {
    return &all->regs[index];
}

static word *result(struct user_regs_struct *all) {
    return &all->regs[0];
}

long tracee_call(const struct tracee *tracee) {
    return (long)tracee->entered.regs[8];
}

static void set_call(struct tracee *tracee, long number) {
    transfer(PTRACE_SETREGSET, tracee->id, NT_ARM_SYSTEM_CALL, &(int){(int)number}, sizeof(int));
}

static void step_back(struct user_regs_struct *all) {
    all->pc -= 4;
}

#else
#error "CUDA runs on x86-64 and 64-bit Arm, and so does the observer"
#endif

static bool load_registers(struct tracee *tracee) {
    return transfer(PTRACE_GETREGSET, tracee->id, NT_PRSTATUS, &tracee->registers,
                    sizeof tracee->registers);
}

static void store_registers(struct tracee *tracee) {
    transfer(PTRACE_SETREGSET, tracee->id, NT_PRSTATUS, &tracee->registers,
             sizeof tracee->registers);
}

struct tracee *tracee_new(pid_t id) {
    struct tracee tracee = {.id = id, .memory = -1};
    return g_memdup2(&tracee, sizeof tracee);
}

void tracee_free(void *data) {
    struct tracee *tracee = data;
    if (tracee->memory >= 0)
        close(tracee->memory);
    g_free(tracee);
}

bool tracee_enter(struct tracee *tracee) {
    bool is_alive = load_registers(tracee);
    tracee->entered = tracee->registers;
    tracee->after = AFTER_NOTHING;
    return is_alive;
}

void tracee_leave(struct tracee *tracee) {
    if (tracee->after == AFTER_NOTHING || !load_registers(tracee))
        return;
    word returned = *result(&tracee->registers);
    tracee->registers = tracee->entered;
    if (tracee->after == AFTER_MAPPING && (long)returned > 0) {
        tracee->scratch = returned;
        step_back(&tracee->registers);
    } else {
        bool is_answered = tracee->after == AFTER_ANSWER && (long)returned >= 0;
        *result(&tracee->registers) = is_answered ? (word)tracee->answer : returned;
    }
    store_registers(tracee);
    tracee->after = AFTER_NOTHING;
}

uint64_t tracee_argument(struct tracee *tracee, int index) {
    return *argument(&tracee->entered, index);
}

/* Not process_vm_readv, which some containers forbid. */
static int memory_of(struct tracee *tracee) {
    if (tracee->memory >= 0)
        return tracee->memory;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tracee->id);
    if ((tracee->memory = open(path, O_RDWR | O_CLOEXEC)) < 0 && errno != ENOENT && errno != ESRCH)
        record_add(USE_BLIND, "one of its processes keeps its memory from being read");
    return tracee->memory;
}

size_t tracee_read(struct tracee *tracee, uint64_t address, void *bytes, size_t size) {
    ssize_t count = pread(memory_of(tracee), bytes, size, (off_t)address);
    return MAX(count, 0);
}

bool tracee_write(struct tracee *tracee, uint64_t address, const void *bytes, size_t size) {
    return pwrite(memory_of(tracee), bytes, size, (off_t)address) == (ssize_t)size;
}

char *tracee_read_path(struct tracee *tracee, uint64_t address) {
    enum { USUAL = 256 };
    char path[PATH_MAX];
    bool is_whole = memchr(path, '\0', tracee_read(tracee, address, path, USUAL)) ||
                    memchr(path, '\0', tracee_read(tracee, address, path, sizeof path));
    return is_whole ? g_strdup(path) : NULL;
}

char *tracee_folder(const struct tracee *tracee, int descriptor) {
    g_autofree char *link = descriptor == AT_FDCWD
                                ? g_strdup_printf("/proc/%d/cwd", tracee->id)
                                : g_strdup_printf("/proc/%d/fd/%d", tracee->id, descriptor);
    g_autofree char *folder = g_file_read_link(link, NULL);
    return folder && *folder == '/' ? g_steal_pointer(&folder) : NULL;
}

/* Below the stack pointer would not do: what lies there may be another goroutine's. */
void tracee_map_scratch(struct tracee *tracee) {
    const word arguments[] = {
        0, (word)TRACEE_PATHS * PATH_MAX, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
        0};
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        *argument(&tracee->registers, (int)i) = arguments[i];
    set_call(tracee, SYS_mmap);
    store_registers(tracee);
    tracee->after = AFTER_MAPPING;
}

void tracee_replace_path(struct tracee *tracee, int index, int slot, const char *path) {
    uint64_t address = tracee->scratch + (uint64_t)slot * PATH_MAX;
    bool is_put = strlen(path) < PATH_MAX && tracee_write(tracee, address, path, strlen(path) + 1);
    *argument(&tracee->registers, index) = is_put ? address : 0; /* never the path that it named */
    store_registers(tracee);
    tracee->after = AFTER_RESTORE;
}

void tracee_answer(struct tracee *tracee, long returned) {
    set_call(tracee, -1);
    *result(&tracee->registers) = returned;
    store_registers(tracee);
}

void tracee_answer_and_seek(struct tracee *tracee, long returned, uint64_t position) {
    *argument(&tracee->registers, 1) = position;
    *argument(&tracee->registers, 2) = SEEK_SET;
    set_call(tracee, SYS_lseek);
    store_registers(tracee);
    tracee->after = AFTER_ANSWER;
    tracee->answer = returned;
}
