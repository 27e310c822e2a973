// Measures an image as the RLE codec would save it.

#include <prism/prism.h>
#include <rle.h>

size_t prism_saved_size(const unsigned char *pixels, size_t count) {
    return 2 * rle_runs(pixels, count);
}

PRISM_PART("codec", "rle")
