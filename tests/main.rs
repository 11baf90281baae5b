//! The one integration-test binary.

mod cli;
mod example;
mod loads;
mod support;
mod tsql_checker;
