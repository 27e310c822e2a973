// Stands in for the image type.

#include <prism/prism.h>

PRISM_PART("feature", "images")
