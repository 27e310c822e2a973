//! Staged edits, undo, preview and apply: the one interface of both front ends.
