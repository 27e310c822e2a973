//! Everything by which the evaluator touches the outside: files, processes and their confinement.

mod confinement;
mod files;
