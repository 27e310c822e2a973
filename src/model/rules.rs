//! Constraints that the CMake code does not state.
