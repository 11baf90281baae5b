//! The one integration-test binary.

mod example;
mod loads;
mod support;
mod tsql_checker;
