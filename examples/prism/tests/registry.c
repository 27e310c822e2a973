#include <prism/prism.h>

int main(void) {
    return prism_parts() == NULL;
}
