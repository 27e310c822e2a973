// Stands in for the tracer.

#include <prism/prism.h>

PRISM_PART("feature", "tracing")
