//! TOML presets: look-up, layering, saving and conversion.
