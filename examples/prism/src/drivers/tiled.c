// Stands in for a driver that works with tiles on the thread pool.

#include <prism/prism.h>

PRISM_PART("driver", "tiled")
