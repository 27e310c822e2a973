// Stands in for the trace viewer.

#include <stdio.h>

int main(void) {
    puts("No traces yet.");
}
