//! The one integration-test binary.

mod cli;
mod example;
mod generated;
mod loads;
mod support;
mod tsql_checker;
