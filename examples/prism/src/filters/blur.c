// Stands in for the blur filter.

#include <prism/prism.h>

PRISM_PART("filter", "blur")
