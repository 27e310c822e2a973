// Stands in for a driver that works with OpenCL.

#include <prism/prism.h>

PRISM_PART("driver", "opencl")
