//! What an editor offers, in byte offsets and with no protocol types.

pub mod wizard;
