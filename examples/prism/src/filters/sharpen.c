// Stands in for the sharpen filter.

#include <prism/prism.h>

PRISM_PART("filter", "sharpen")
