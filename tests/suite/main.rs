//! End-to-end tests against real CMake. They share one binary, which keeps link time down.

mod support;

mod apply;
mod cmake;
mod evaluator;
mod options;
mod presets;
mod probes;
mod targets;
mod tui;
