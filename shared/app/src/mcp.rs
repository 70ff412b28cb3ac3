//! The app's side of MCP: the servers that it uses, and what it offers as one.

use std::sync::Arc;
use std::time::Duration;

use xclaw_agent::{Catalog, Toolbox};
use xclaw_core::OwnerId;
use xclaw_mcp::{Export, Servers};

use crate::App;

/// How long a command waits for the servers' lists.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

impl App {
    pub fn mcp_servers(&self) -> &Servers {
        &self.0.servers
    }

    /// Starts asking the servers whose lists are missing or old, ahead of the first turn.
    pub fn greet_mcp_servers(&self) {
        let servers = self.0.servers.clone();
        tokio::spawn(async move { drop(servers.offer().await) });
    }

    /// For a person who is waiting to see the servers' tools as they are now.
    pub async fn refresh_mcp_tools(&self) {
        let _ = tokio::time::timeout(COMMAND_PATIENCE, self.0.servers.refresh()).await;
        for server in self.0.servers.health().await.iter().filter(|server| server.busy) {
            let name = &server.name;
            tracing::warn!("MCP server `{name}` is slow; `xclaw doctor --online` waits for it");
        }
    }

    /// The built-in tools and the skills, acting for `owner`.
    pub fn mcp_export(&self, owner: OwnerId) -> Export {
        let tools = self.0.exported.get_or_init(|| {
            let skills = self.0.tools.builtin_skills().to_vec();
            let installed: Arc<dyn Catalog> = self.0.installed.clone();
            Arc::new(Toolbox::new(skills, vec![installed], &self.0.settings.enabled_skills))
        });
        Export::new(tools.clone(), self.0.db.clone(), owner)
    }
}
