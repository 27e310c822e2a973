// Counts the parts of the library.

#include <prism/prism.h>
#include <stdio.h>

int main(void) {
    int count = 0;
    for (const struct prism_part *part = prism_parts(); part; part = part->next)
        count++;
    printf("%d parts\n", count);
}
