/* What the hardware's counters say of one launch, as Nsight Compute prints it. */
#ifndef COUNTERS_LAUNCH_H
#define COUNTERS_LAUNCH_H

#include "util/array.h"
#include "util/error.h"

/* Why a sampled warp did not go on. */
enum stall {
    STALL_BARRIER,
    STALL_MEMBAR,
    STALL_LONG_SCOREBOARD,
    STALL_LG_THROTTLE,
    STALL_DRAIN,
    STALL_SHORT_SCOREBOARD,
    STALL_MIO_THROTTLE,
    STALL_TEX_THROTTLE,
    STALL_MATH_THROTTLE,
    STALL_WAIT,
    STALL_BRANCH,
    STALL_NO_INSTRUCTION,
    STALL_DISPATCH,
    STALL_NOT_SELECTED,
    STALL_SELECTED,
    STALL_CONSTANT_MISS,
    STALL_SLEEP,
    STALLS
};
extern const struct stall_kind { const char *column, *words; } stall_kinds[STALLS];

enum count {
    COUNT_EXECUTED, /* by warps */
    COUNT_THREADS,  /* for which it did something */
    COUNT_DIVERGED,
    COUNT_WAVEFRONTS,
    COUNT_EXCESS_WAVEFRONTS,
    COUNT_SECTORS,
    COUNT_EXCESS_SECTORS,
    COUNT_IDLE,       /* executions' worth of threads that sat it out */
    COUNT_AWAITED_NS, /* of a load: the launch's time in which its value was waited for */
    COUNTS
};

struct counted_instruction {
    guint64 offset;       /* in the kernel's code */
    const char *mnemonic; /* interned, such as "LDG.E.128" */
    char *operands;
    double counts[COUNTS];
    double stalls_ns[STALLS]; /* the launch's time, shared out by its samples */
};

#define L1_MISSES_METRIC "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_miss.sum"
#define L2_MISSES_METRIC "lts__t_sectors_srcunit_tex_op_read_lookup_miss.sum"
enum cache { CACHE_L1, CACHE_L2, CACHES };

struct counted_launch {
    char *symbol;
    double grid[3], block[3], registers;
    double ns, sm_cycles;  /* the second is summed over the SMs */
    double misses[CACHES]; /* sectors of loads */
    const char *busiest;   /* the unit that came nearest to its peak, or null */
    double busiest_share;
    GArray *instructions; /* struct counted_instruction, by offset; never empty */
};

/* From the CSV of a report's raw and source pages: struct counted_launch. Any text will do, and a
 * launch that lacks its time or its samples is left out. */
GArray *launches_parse(const char *raw_page, const char *source_page);

#endif
