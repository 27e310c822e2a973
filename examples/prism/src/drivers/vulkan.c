// Stands in for a driver that works with Vulkan.

#include <prism/prism.h>

PRISM_PART("driver", "vulkan")
