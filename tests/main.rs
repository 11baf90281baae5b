//! The one integration-test binary.

mod cli;
mod example;
mod generated;
mod inference;
mod loads;
mod support;
mod translation;
mod tsql_checker;
