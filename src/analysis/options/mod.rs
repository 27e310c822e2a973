//! Options: their kinds, choices, explanations, findings and fixes, and dependencies.
