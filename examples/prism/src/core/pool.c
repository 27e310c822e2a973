// Stands in for the thread pool.

#include <prism/prism.h>

PRISM_PART("feature", "threads")
