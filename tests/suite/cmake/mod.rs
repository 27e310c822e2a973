//! The cache file, the File API and running real CMake.

mod cache_file;
mod configure;
mod installation;
mod scratch;
mod system;
mod targets;
mod verify;
