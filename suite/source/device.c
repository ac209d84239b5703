#include "source/device.h"

#include "inject/tracer.h"
#include "source/cuda_backend.h"
#include "source/supervisor.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/toolkit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define IDENTIFY_TIMEOUT_S 120.0

static bool parse_name(const char *name, int *index, GError **error) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    gint64 number = 0;
    if (g_str_equal(lower, "cpu"))
        number = DEVICE_CPU;
    else if (!g_str_equal(lower, "cuda") &&
             !(g_str_has_prefix(lower, "cuda:") &&
               g_ascii_string_to_signed(lower + strlen("cuda:"), 10, 0, G_MAXINT, &number, NULL)))
        return FAIL(error, "--device: '%s' is not cpu, cuda or cuda:N", name);
    *index = (int)number;
    return true;
}

static bool take_identity(void *data, json_t *reply, GError **error) {
    struct device *device = data;
    return machine_from_json(&device->machine, json_object_get(reply, "machine"), error);
}

json_t *device_job(const struct device *device, const char *kind) {
    return json_pack("{s:s, s:i, s:o}", "job", kind, "device", device->index, "backend",
                     text_to_json(device->backend));
}

/* In a worker, so that the runner itself never loads the driver. */
static bool identify(struct device *device, GError **error) {
    g_autoptr(json_t) job = device_job(device, "identify");
    machine_clear(&device->machine);
    g_auto(WorkerEnding) ending = {0};
    if (!supervise(job, worker_start((struct place){0}, error), IDENTIFY_TIMEOUT_S, take_identity,
                   device, &ending, error))
        return false;
    return device->machine.field[MACHINE_DEVICE] ||
           FAIL(error, "the process that looked for it %s", ending.how ? ending.how : "gave up");
}

/* In our own environment, which workers and traced programs inherit. */
static void offer_cupti(struct device *device) {
    const char *version = device->machine.field[MACHINE_DRIVER];
    device->cuda_major = version ? (int)g_ascii_strtoll(version, NULL, 10) : 0;
    g_autofree char *cupti = toolkit_find_cupti(device->cuda_major);
    if (cupti)
        g_setenv(SPARE_CUPTI_VARIABLE, cupti, TRUE);
}

static bool find(struct device *device, const char *name, bool may_use_cpu, bool runs_modules,
                 GError **error) {
    g_autoptr(GError) absence = NULL;
    if (name && !parse_name(name, &device->index, error))
        return false;
    if (identify(device, &absence)) {
        if (device->backend || device->index == DEVICE_CPU || !runs_modules)
            return true;
        if (cuda_backend_can_be_built(
                &absence)) /* and if that fails, the CPU must not pass for it */
            return (device->backend = cuda_backend_build(error)) && identify(device, error);
    }
    if (name || !may_use_cpu)
        return FAIL(error,
                    "no GPU to run on: %s. See `kernelgate doctor`, or ask for the CPU with "
                    "DEVICE=cpu or --device cpu",
                    absence->message);
    notice("no GPU to run on (%s), so this runs on the CPU", absence->message);
    device->index = DEVICE_CPU;
    return identify(device, error);
}

static struct device *device_new(void) {
    struct device device = {.backend = cuda_backend_installed(), .lock = -1};
    return g_memdup2(&device, sizeof device);
}

/* Takes the device. */
static struct device *complete(struct device *device, bool is_found) {
    if (!is_found) {
        device_close(device);
        return NULL;
    }
    offer_cupti(device);
    device->nvml = nvml_open(device->machine.field[MACHINE_UUID]);
    char *driver = nvml_driver_version(device->nvml); /* finer than the CUDA version it supports */
    if (driver) {
        g_free(device->machine.field[MACHINE_DRIVER]);
        device->machine.field[MACHINE_DRIVER] = driver;
    }
    return device;
}

struct device *device_open(const char *name, bool may_use_cpu, bool runs_modules, GError **error) {
    struct device *device = device_new();
    return complete(device, find(device, name, may_use_cpu, runs_modules, error));
}

struct device *device_open_gpu(const char *name, GError **error) {
    struct device *device = device_new();
    return complete(device,
                    (!name || parse_name(name, &device->index, error)) &&
                        (device->index != DEVICE_CPU || FAIL(error, "--device names the CPU")) &&
                        identify(device, error));
}

void device_close(struct device *device) {
    if (!device)
        return;
    if (device->lock >= 0)
        close(device->lock);
    if (device->shared_folder)
        file_remove_tree(device->shared_folder);
    g_free(device->shared_folder);
    nvml_close(device->nvml);
    machine_clear(&device->machine);
    g_free(device->backend);
    g_free(device);
}

/* Not its UUID, which under MIG is not what the variable takes. */
char *device_visible_name(const struct device *device) {
    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
    g_auto(GStrv) names = g_strsplit(visible ? visible : "", ",", -1);
    return device->index < (int)g_strv_length(names) ? g_strdup(names[device->index])
                                                     : g_strdup_printf("%d", device->index);
}

/* In /tmp whatever TMPDIR says, and readable by all, since every user and job must meet there.
 * Another user's file cannot be opened with O_CREAT in a sticky folder. */
static int open_lock(const char *path) {
    int lock = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    if (lock < 0)
        return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    fchmod(lock, 0444);
    return lock;
}

bool device_take_turn(struct device *device, bool alone, GError **error) {
    if (device->index == DEVICE_CPU || device->lock >= 0)
        return true;
    g_autofree char *path =
        g_strdup_printf("/tmp/kernelgate-%s.lock", device->machine.field[MACHINE_UUID]);
    int mode = alone ? LOCK_EX : LOCK_SH;
    device->lock = open_lock(path);
    if (device->lock >= 0 && flock(device->lock, mode | LOCK_NB) != 0)
        notice("another kernelgate is using this GPU; waiting for its turn to end");
    gint64 start_us = g_get_monotonic_time();
    if (device->lock < 0 || flock(device->lock, mode) != 0)
        return FAIL(error, "%s: cannot lock it: %s; remove it, or make /tmp writable", path,
                    g_strerror(errno));
    progress_leave_out(start_us);
    return true;
}
