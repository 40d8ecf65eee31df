-- probemark for Neovim 0.12. Copy this file to ~/.config/nvim/plugin/.

vim.lsp.config('probemark', {
  cmd = { 'probemark', 'lsp' },
  filetypes = { 'python', 'toml' }, -- TOML is for policies.
  root_markers = { '.git', 'pyproject.toml' },
  -- settings = { probemark = { baseline = 'main...', budget = 5 } },
  -- init_options = { model = { backend = 'claude' } },
  handlers = {
    -- Neovim 0.12.2 ignores lens refreshes after the first edit. Switching lenses off and on fetches them.
    ['workspace/codeLens/refresh'] = function(_, _, context)
      for buffer in pairs(vim.lsp.get_client_by_id(context.client_id).attached_buffers) do
        if vim.lsp.codelens.is_enabled({ bufnr = buffer }) then
          vim.lsp.codelens.enable(false, { bufnr = buffer })
          vim.lsp.codelens.enable(true, { bufnr = buffer })
        end
      end
      return vim.NIL
    end,
  },
  on_attach = function(client, buffer)
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    -- By default a diagnostic is only a sign. This shows the text, for probemark alone.
    vim.diagnostic.config({ virtual_text = true }, vim.lsp.diagnostic.get_namespace(client.id))
  end,
})

vim.lsp.enable('probemark')
