//! The real CMake: its cache file, presets and File API, and running it.
