// Stands in for the dither filter.

#include <prism/prism.h>

PRISM_PART("filter", "dither")
