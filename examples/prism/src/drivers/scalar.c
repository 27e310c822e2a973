// Stands in for a driver that works with one pixel at a time.

#include <prism/prism.h>

PRISM_PART("driver", "scalar")
