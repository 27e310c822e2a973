//! The cache file, the File API and running real CMake.

mod cache_file;
mod system;
