// The list of the parts that were bundled.

#include <prism/prism.h>

static const struct prism_part *first;

const struct prism_part *prism_parts(void) {
    return first;
}

void prism_register(struct prism_part *part) {
    part->next = first;
    first = part;
}
