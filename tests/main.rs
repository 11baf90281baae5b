//! The one integration-test binary.

mod loads;
mod support;
mod tsql_checker;
