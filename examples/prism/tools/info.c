// Prints what the library was built with.

#include <prism/prism.h>
#include <stdio.h>

int main(void) {
    for (const struct prism_part *part = prism_parts(); part; part = part->next)
        printf("%s %s\n", part->kind, part->name);
    printf("log %s\ntile %d\n", PRISM_LOG_LEVEL, PRISM_TILE_SIZE);
}
