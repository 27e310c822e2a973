#pragma once

#include <stddef.h>

struct prism_part {
    const char *kind;
    const char *name;
    const struct prism_part *next;
};

// The parts that this build of the library holds.
const struct prism_part *prism_parts(void);

void prism_register(struct prism_part *part);

// Makes a file's part known when the library is loaded.
#define PRISM_PART(kind, name)                                \
    __attribute__((constructor)) static void announce(void) { \
        static struct prism_part part = {kind, name, NULL};   \
        prism_register(&part);                                \
    }
