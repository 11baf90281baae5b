-- For Neovim 0.11 or later. Copy this file to lsp/ in your configuration, and call vim.lsp.enable('dwhc') in init.lua.
return {
  cmd = { 'dwhc', 'lsp' },
  filetypes = { 'yaml', 'sql' },
  -- The server starts only for a file in a project.
  root_dir = function(buffer, on_dir)
    local root = vim.fs.root(buffer, 'dwhc.yaml')
    if root then
      on_dir(root)
    end
  end,
  on_attach = function(client, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    vim.lsp.completion.enable(true, client.id, buffer)
  end,
}
