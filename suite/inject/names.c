#include "inject/parts.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

LOCK_ACROSS_FORKS(lock)

struct name {
    const char *given;
    char *fit;
    uint32_t number;
};

static int by_given(const void *left, const void *right) {
    return strcmp(((const struct name *)left)->given, ((const struct name *)right)->given);
}

static struct name *name_new(const char *text) {
    size_t size = strlen(text) + 1;
    struct name *name = malloc(sizeof *name + 2 * size);
    if (!name)
        return NULL;
    name->number = 0;
    name->given = memcpy(name + 1, text, size);
    name->fit = memcpy((char *)(name + 1) + size, text, size);
    for (char *at = name->fit; (at = strpbrk(at, "\t\n"));)
        *at = ' ';
    return name;
}

static struct name *find_or_add(const char *text) {
    static void *names;
    struct name **found = tfind(&(struct name){.given = text}, &names, by_given);
    struct name *name = found ? *found : name_new(text);
    if (!found && name)
        tsearch(name, &names, by_given);
    return name;
}

const char *name_keep(const char *text) {
    pthread_mutex_lock(&lock);
    const struct name *name = find_or_add(text);
    pthread_mutex_unlock(&lock);
    return name ? name->fit : NULL;
}

uint32_t name_number(const char *text) {
    static uint32_t last;
    pthread_mutex_lock(&lock);
    struct name *name = find_or_add(text);
    if (name && !name->number) {
        name->number = ++last;
        output_format("name\t%s\n", name->fit);
    }
    uint32_t number = name ? name->number : 0;
    pthread_mutex_unlock(&lock);
    return number;
}
