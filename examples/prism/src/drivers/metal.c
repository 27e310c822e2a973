// Stands in for a driver that works with Metal.

#include <prism/prism.h>

PRISM_PART("driver", "metal")
