/* Prepares a view's first layer for a write, so that the real files stay as they are. Each function
 * returns 0 or an errno, and leaves the spot's `real` where the call is to go. */
#ifndef OBSERVE_LAYER_H
#define OBSERVE_LAYER_H

#include "observe/view.h"

/* For something new, or to replace all of what is there. */
int layer_make_room(struct view *view, struct spot *spot);
/* For a change to what is there. With `whole`, a folder comes with all that is in it. */
int layer_copy_up(struct view *view, struct spot *spot, bool whole);
/* From now on, only the first layer counts for this path. */
int layer_hide_below(struct view *view, const struct spot *spot);
/* Does the removal itself. */
int layer_remove(struct view *view, const struct spot *spot, bool as_folder);

#endif
