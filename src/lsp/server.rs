//! The protocol's methods, each handed to the thread that owns the state.

use serde_json::json;
use tower_lsp_server::LanguageServer;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::Backend;
use super::convert::Encoding;
use super::state::State;

fn capabilities(encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..Default::default()
    }
}

fn uris(folders: Vec<WorkspaceFolder>) -> Vec<Uri> {
    folders.into_iter().map(|folder| folder.uri).collect()
}

fn can_watch(state: &State) -> Option<bool> {
    state.capabilities.workspace.as_ref()?.did_change_watched_files?.dynamic_registration
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let offered = params.capabilities.general.as_ref().and_then(|general| general.position_encodings.as_deref());
        let encoding = Encoding::negotiate(offered.unwrap_or_default());
        #[expect(deprecated, reason = "some editors send no workspace folders")]
        let folders = params.workspace_folders.map_or_else(|| params.root_uri.into_iter().collect(), uris);
        _ = self.first_folders.set(folders);
        self.tell(move |state| (state.capabilities, state.encoding) = (params.capabilities, encoding));
        Ok(InitializeResult {
            capabilities: capabilities(encoding),
            server_info: Some(ServerInfo { name: "dwhc".into(), version: Some(env!("CARGO_PKG_VERSION").into()) }),
            offset_encoding: None,
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        let folders = self.first_folders.get().cloned().unwrap_or_default();
        self.tell(move |state| state.change_folders(&folders, &[]));
        if self.ask(can_watch).await != Ok(Some(true)) {
            return;
        }
        // Every file, since a `sql_file` can have any name and a folder is moved or deleted as one.
        let watch = Registration {
            id: "files".into(),
            method: "workspace/didChangeWatchedFiles".into(),
            register_options: Some(json!({"watchers": [{"globPattern": "**/*"}]})),
        };
        // On its own, because an editor that leaves without answering must not keep the server alive.
        let (client, jobs) = (self.client.clone(), self.jobs.clone());
        tokio::spawn(async move {
            if client.register_capability(vec![watch]).await.is_ok() {
                _ = jobs.send(Box::new(|state: &mut State| state.is_watched = true));
            }
        });
    }

    async fn shutdown(&self) -> Result<()> {
        self.tell(|state| state.is_shut_down = true);
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.tell(|state| state.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.tell(|state| state.edit(params));
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.tell(State::poll);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.tell(move |state| state.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        let uris: Vec<_> = params.changes.into_iter().map(|change| change.uri).collect();
        self.tell(move |state| state.changed_on_disk(&uris));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.tell(|state| state.change_folders(&uris(params.event.added), &uris(params.event.removed)));
    }
}
