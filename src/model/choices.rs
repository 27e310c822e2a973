//! Which values were chosen, and by whom.
