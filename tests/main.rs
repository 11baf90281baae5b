//! The one integration-test binary.

mod support;
mod tsql_checker;
