//! Sixteen values at a time.
