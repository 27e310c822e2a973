//! The only way from an evaluation to files and processes.
