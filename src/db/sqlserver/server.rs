//! A SQL Server's address and login.

use std::fmt;

use tiberius::{AuthMethod, Config};

use super::SqlServer;
use crate::db::url::{Url, invalid};
use crate::db::{Error, Result};

/// The keys of an ADO.NET string that a URL may have as options.
const OPTIONS: [&str; 6] = [
    "database",
    "encrypt",
    "trustservercertificate",
    "trustservercertificateca",
    "hostnameincertificate",
    "multisubnetfailover",
];

pub struct Server(Config);

impl Server {
    pub fn from_ado(text: &str) -> Result<Self> {
        Config::from_ado_string(text).map(Self).map_err(unreadable)
    }

    /// What follows `://`, in the usual form or in JDBC's, `HOST;KEY=VALUE`.
    pub fn from_url(text: &str) -> Result<Self> {
        let is_server = |server: &str| {
            let (host, port) = server.split_once(':').unwrap_or((server, "0"));
            !host.contains(['@', '/', '?']) && port.parse::<u16>().is_ok()
        };
        if text.split_once(';').is_some_and(|(server, rest)| is_server(server) && rest.contains('=')) {
            return Config::from_jdbc_string(&format!("jdbc:sqlserver://{text}")).map(Self).map_err(unreadable);
        }
        let url = Url::parse(text)?;
        if url.options.iter().any(|(key, _)| !OPTIONS.contains(&key.as_str())) {
            return Err(invalid(&format!("its options are {}", OPTIONS.join(", "))));
        }
        let server = url.host.unwrap_or_else(|| "localhost".into());
        let server = url.port.map_or(server.clone(), |port| format!("{server},{port}"));
        let pairs = url.options.into_iter().chain([("server".into(), server)]);
        let pairs: Vec<_> = pairs.map(|(key, value)| format!("{key}=\"{}\"", value.replace('"', "\"\""))).collect();
        let Self(mut config) = Self::from_ado(&pairs.join(";"))?;
        config.authentication(AuthMethod::sql_server(url.user.unwrap_or_default(), url.password.unwrap_or_default()));
        if let Some(database) = url.database {
            config.database(database);
        }
        Ok(Self(config))
    }

    pub fn connect(&self, database: Option<&str>) -> Result<SqlServer> {
        let mut config = self.0.clone();
        config.application_name("dwhc");
        // The driver would give up on a load that is silent for long.
        config.command_timeout(None);
        if let Some(database) = database {
            config.database(database);
        }
        SqlServer::connect(config)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sqlserver://{}", self.0.get_addr())
    }
}

/// The driver's own message may quote the password.
fn unreadable(_: tiberius::error::Error) -> Error {
    let advice = "the connection string cannot be read. Put a value that holds `;` in double quotes. \
                  Encrypt is true, false or strict; TrustServerCertificate is true or false.";
    Error::Unreachable(advice.into())
}
