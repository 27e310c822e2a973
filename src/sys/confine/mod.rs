//! Runs a process so that it can change nothing and reach no network.
