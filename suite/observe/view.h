/* The file system as one side sees it. For the candidate that is the real one. For another revision
 * its tree stands at the checkout's path too, and all else lies under layers that take its writes,
 * as in overlayfs, which a default container does not allow. */
#ifndef OBSERVE_VIEW_H
#define OBSERVE_VIEW_H

#include "observe/plan.h"

/* In a layer, a file of a name and this suffix hides that name in all below. */
#define HIDING_SUFFIX ".kernelgate-hidden"

struct view;

/* Where a path leads. */
struct spot {
    char *path;      /* without links, and without any layer's folder before it */
    char *real;      /* where it is, or would be made if there were no layers */
    mode_t mode;     /* 0 if nothing is there */
    int error;       /* why not even its folder is there, or 0 */
    int top, bottom; /* the first level that has it, and the last that shows; see view_level */
    bool is_direct;  /* it is written in place */
    bool is_kept;    /* PLAN_KEPT; nothing else is known of it */
    bool is_moved;   /* the kernel, given the path, would come to another place */
};

void spot_clear(struct spot *spot);
typedef struct spot Spot;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spot, spot_clear)

/* It borrows the plan. `on_link` gets each link that is followed, and may be null. */
struct view *view_new(const struct plan *plan, void (*on_link)(const char *real));
void view_free(struct view *view);
const struct plan *view_plan(const struct view *view);

/* `path` is absolute. */
struct spot view_find(struct view *view, const char *path, bool follows);
/* Call it when a folder or a link goes, or moves. */
void view_forget(struct view *view);
/* From now on this path and all below it are written in place. */
void view_make_direct(struct view *view, const char *path);

/* The levels are the layers, and after them the real files. */
char *view_level(const struct view *view, int level, const char *path);

/* Whether the real folder lacks some of what this one holds, or has more. */
bool view_is_merged(const struct view *view, const struct spot *folder);
/* From each name in the folder to its DT_ type. */
GHashTable *view_list(struct view *view, const struct spot *folder);

typedef struct view View;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

#endif
