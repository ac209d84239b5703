#include "commands/commands.h"
#include "source/probes.h"
#include "source/readings.h"
#include "util/process.h"
#include "util/text.h"
#include "util/toolkit.h"
#include "worker/driver.h"
#include "worker/traced.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/capability.h>

enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13, PERFMON_CAPABILITY = 38 };
#define DRIVER_PARAMETERS "/proc/driver/nvidia/params"
#define DRIVER_REMEDY "install NVIDIA's driver, 525 or newer; start a container with --gpus all"

static void found(const char *topic, const char *fact) {
    g_autofree char *line = text_printable(fact);
    printf("ok   %-12s %s\n", topic, line);
}

static void lacking(const char *topic, const char *fact, const char *cost, const char *remedy) {
    g_autofree char *line = text_printable(fact);
    printf("gap  %-12s %s\n%18sCost: %s.\n%18sRemedy: %s.\n", topic, line, "", cost, "", remedy);
}

static bool examine_driver(const struct device *gpu) {
    const char *cost = "nothing can be measured on a GPU";
    if (!gpu && !dlopen(DRIVER_LIBRARY, RTLD_LAZY)) {
        lacking("driver", dlerror(), cost, DRIVER_REMEDY);
        return false;
    }
    g_autofree char *fact =
        gpu ? g_strdup_printf("%s, for CUDA up to %d.x", gpu->machine.field[MACHINE_DRIVER],
                              gpu->cuda_major)
            : g_strdup(DRIVER_LIBRARY);
    bool is_too_old = gpu && gpu->cuda_major < OLDEST_CUDA;
    if (is_too_old)
        lacking("driver", fact, cost, DRIVER_REMEDY);
    else
        found("driver", fact);
    return !is_too_old;
}

static bool examine_gpu(struct device *gpu, const GError *absence) {
    g_autoptr(GError) error = NULL;
    struct reading reading;
    if (!gpu || !device_take_turn(gpu, true, &error) ||
        !reading_take(gpu, false, false, &reading, &error)) {
        lacking("GPU", (gpu ? error : absence)->message,
                "only modules' CPU cases and --exec benchmarks can run",
                "see that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES does not hide it");
        return false;
    }
    g_autofree char *fact =
        g_strdup_printf("%s, at %.0f MHz and %.0f GB/s", gpu->machine.field[MACHINE_DEVICE],
                        reading.device.clock_mhz, reading.device.memory_gb_s);
    found("GPU", fact);
    return true;
}

static char *with_pip(const struct device *gpu, const char *otherwise) {
    int major = gpu ? CLAMP(gpu->cuda_major, OLDEST_CUDA, NEWEST_CUDA) : NEWEST_CUDA;
    return g_strdup_printf(
        "install kernelgate's wheel with the extra [cu%d], or the CUDA Toolkit, or %s", major,
        otherwise);
}

static int note_if_cupti(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    if (strstr(library->dlpi_name, "/libcupti"))
        *(const char **)path = library->dlpi_name;
    return 0;
}

/* With a GPU, the tracer is started as it would be in a program. */
static void examine_cupti(const struct device *gpu) {
    g_autofree char *spare = toolkit_find_cupti(NEWEST_CUDA);
    g_autofree char *remedy = with_pip(gpu, "set KERNELGATE_CUPTI to a libcupti.so");
    const char *path = g_getenv("KERNELGATE_CUPTI") ? g_getenv("KERNELGATE_CUPTI") : spare;
    g_autofree char *obstacle = g_strdup(gpu ? traced_attach() : path ? NULL : "not found");
    dl_iterate_phdr(note_if_cupti, (void *)&path);
    if (obstacle)
        lacking("CUPTI", g_strdelimit(obstacle, ";", '\0'),
                "only programs that bring their own, as PyTorch does, can be traced", remedy);
    else
        found("CUPTI", path ? path : "it starts");
}

static void examine_program(const char *topic, const char *path, const char *cost,
                            const char *remedy) {
    g_autoptr(GError) error = NULL;
    g_autofree char *version =
        path ? process_output((const char *const[]){path, "--version", NULL}, &error) : NULL;
    if (version)
        found(topic, path);
    else
        lacking(topic, path ? error->message : "not found", cost, remedy);
}

static bool is_administrator(void) {
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    const char *line = status ? strstr(status, "CapEff:") : NULL;
    guint64 rights = line ? g_ascii_strtoull(line + strlen("CapEff:"), NULL, 16) : 0;
    return rights & (1ULL << CAP_SYS_ADMIN | 1ULL << PERFMON_CAPABILITY);
}

static void examine_counter_rights(void) {
    g_autofree char *parameters = NULL;
    g_file_get_contents(DRIVER_PARAMETERS, &parameters, NULL, NULL);
    if (parameters && strstr(parameters, "RmProfilingAdminOnly: 0"))
        found("counters", "open to every user");
    else if (parameters && is_administrator())
        found("counters", "open to administrators, such as this user");
    else
        lacking("counters",
                parameters ? "open only to administrators"
                           : "unknown, since " DRIVER_PARAMETERS " cannot be read",
                "Nsight Compute may be unable to profile a slower kernel; no verdict depends on it",
                "load the driver with NVreg_RestrictProfilingToAdminUsers=0, or run with "
                "CAP_SYS_ADMIN");
}

static void examine_history(void) {
    g_autoptr(GError) error = NULL;
    g_autofree char *shallow = GIT(&error, "rev-parse", "--is-shallow-repository");
    g_autofree char *count = shallow ? GIT(NULL, "rev-list", "--count", "HEAD") : NULL;
    g_autofree char *fact = g_strconcat("whole; commits: ", count, NULL);
    if (!count)
        lacking("git history", shallow ? "no commit yet" : error->message,
                "--base and bisect cannot work, and a baseline holds only on its own card",
                "install git, and run this in a repository that has a commit");
    else if (g_str_equal(shallow, "true"))
        lacking("git history", "this clone is shallow",
                "older commits cannot be built, so on another card only large changes are found",
                "run `git fetch --unshallow`; in CI set fetch-depth: 0 or GIT_DEPTH: 0");
    else
        found("git history", fact);
}

static int doctor(const struct options *options, GError **error) {
    (void)error;
    g_autoptr(GError) absence = NULL;
    struct device *gpu = device_open_gpu(options->device, &absence);
    g_autofree char *sanitizer = probes_find_program(),
                    *gnuplot = g_find_program_in_path("gnuplot");
    g_autofree char *remedy = with_pip(gpu, "name it in KERNELGATE_SANITIZER");
    bool has_driver = examine_driver(gpu), has_gpu = examine_gpu(gpu, absence);
    examine_cupti(gpu);
    examine_program("sanitizer", sanitizer,
                    "races and stray accesses that leave the output right go unseen", remedy);
    examine_counter_rights();
    examine_program("gnuplot", gnuplot, "reports have no charts; no verdict depends on it",
                    "install your system's gnuplot, such as Debian's gnuplot-nox");
    examine_history();
    device_close(gpu);
    return has_driver && has_gpu ? EXIT_PASSED : EXIT_UNJUDGED;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Say what this machine lacks, what that costs, and the remedy",
    .options = "device",
    .run = doctor,
};
