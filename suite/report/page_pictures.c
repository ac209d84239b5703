/* A wrong picture on the page: the map of its errors, and crops around the first. */
#include "report/html.h"
#include "report/pictures.h"
#include "util/text.h"

#include <string.h>

/* Room for the crops of a whole suite, even if they are noise and do not compress. */
enum { PICTURES_LIMIT_MIB = 32, SHOWN_SIDE = 160 };

struct crop {
    int whole_width, whole_height, first_x, first_y, x, y, width, height;
    json_int_t wrong;
    int kept_x, kept_y, kept_width, kept_height; /* what the large files show; 0 if not said */
};

static bool read_crop(struct crop *crop, const char *path) {
    g_autoptr(json_t) index = json_load_file(path, 0, NULL);
    json_unpack(index, "{s:[iiii]}", "kept", &crop->kept_x, &crop->kept_y, &crop->kept_width,
                &crop->kept_height);
    return json_unpack(index, "{s:[ii], s:I, s:[ii], s:[iiii]}", "size", &crop->whole_width,
                       &crop->whole_height, "wrong", &crop->wrong, "first", &crop->first_x,
                       &crop->first_y, "crop", &crop->x, &crop->y, &crop->width,
                       &crop->height) == 0 &&
           crop->width > 0 && crop->height > 0;
}

/* A `width` of 0 is the file's own. */
static void add_figure(GString *html, const char *stem, const char *ending, const char *caption,
                       int width) {
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    html_add(html, "<figure><img alt=\"", caption, "\"");
    if (width)
        g_string_append_printf(html, " width=%d", width);
    html_embed(html, "src", path, "png");
    html_add(html, "><figcaption class=dim>", caption, "</figcaption></figure>\n");
}

static void add_picture(GString *html, const char *stem, const struct crop *crop) {
    bool is_whole = crop->width == crop->whole_width && crop->height == crop->whole_height;
    int zoom = MAX(1, SHOWN_SIDE / MAX(crop->width, crop->height));
    html_take(html, "<p><code>", g_path_get_basename(stem), "</code>: ");
    g_string_append_printf(html,
                           "%" JSON_INTEGER_FORMAT " wrong pixel%s of %d × %d, the first at "
                           "column %d, row %d.",
                           crop->wrong, plural(crop->wrong), crop->whole_width, crop->whole_height,
                           crop->first_x, crop->first_y);
    if (!is_whole)
        g_string_append_printf(html,
                               " The crops show %d × %d from column %d, row %d, at full scale.",
                               crop->width, crop->height, crop->x, crop->y);
    g_string_append(html, "</p>\n<div class=pictures>");
    if (!is_whole)
        add_figure(html, stem, "-map.png", "Wrong places, and the crop's frame", 0);
    add_figure(html, stem, "-expected-crop.png", "Expected", zoom * crop->width);
    add_figure(html, stem, "-actual-crop.png", "Actual", zoom * crop->width);
    add_figure(html, stem, "-difference-crop.png", "Wrong pixels", zoom * crop->width);
    g_string_append(html, "</div>\n");
}

static void link_large_files(GString *html, const char *place, const struct crop *crop) {
    static const char *const views[] = {"expected", "actual", "difference"};
    g_autofree char *address = g_uri_escape_string(place, "/=", FALSE);
    if (crop->kept_width &&
        (crop->kept_width < crop->whole_width || crop->kept_height < crop->whole_height))
        g_string_append_printf(html,
                               "<p class=files>%d × %d from column %d, row %d:", crop->kept_width,
                               crop->kept_height, crop->kept_x, crop->kept_y);
    else
        g_string_append(html, "<p class=files>The whole picture:");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        g_string_append_printf(html, "%s <a href=\"%s-%s.png\">%s</a>", i ? "," : "", address,
                               views[i], views[i]);
    g_string_append(html, "</p>\n");
}

void page_add_pictures(struct page *page, const struct judged_case *judged) {
    g_autoptr(GPtrArray) indexes = pictures_of_case(page->contents->folder, judged);
    g_autofree char *folder =
        indexes->len ? pictures_case_folder(PICTURES_FOLDER, judged->name) : NULL;
    for (size_t i = 0; i < indexes->len; i++) {
        const char *path = indexes->pdata[i];
        g_autofree char *stem = g_strndup(path, strlen(path) - strlen(PICTURE_INDEX));
        g_autofree char *buffer = g_path_get_basename(stem);
        g_autofree char *place = g_build_filename(folder, buffer, NULL);
        size_t start = page->html->len;
        struct crop crop = {0};
        if (page->picture_bytes >> 20 < PICTURES_LIMIT_MIB && read_crop(&crop, path))
            add_picture(page->html, stem, &crop);
        else
            html_add(page->html, "<p class=dim>Not shown on this page: ", buffer, "</p>\n");
        link_large_files(page->html, place, &crop);
        page->picture_bytes += page->html->len - start;
    }
}
