//! cmake
