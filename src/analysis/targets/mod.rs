//! Targets: walks over the graph, exported objects and symbols.
