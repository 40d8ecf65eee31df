-- A user's first minute: trust the project, edit, save, undo, save. Prints what was seen as JSON.

local seen = {}

local function wait_for(what, condition)
  local found
  assert(vim.wait(60000, function() found = condition() return found end, 20), 'never saw ' .. what)
  return found
end

local function lens_with(text)
  return wait_for('a lens with "' .. text .. '"', function()
    for _, entry in ipairs(vim.lsp.codelens.get({ bufnr = 0 })) do
      if entry.lens.command.title:find(text, 1, true) then return entry.lens.command.title end
    end
  end)
end

vim.ui.select = function(answers, options, choose)
  seen.question = options.prompt
  choose(answers[1], 1)
end

dofile(arg[1])
vim.cmd.edit('tax.py')
seen.lens_before = lens_with('pm1:')

vim.cmd('silent %substitute/net >= 100/net > 100/ | silent write')
local diagnostic = wait_for('a diagnostic', function() return vim.diagnostic.get(0)[1] end)
seen.diagnostic = { line = diagnostic.lnum + 1, code = diagnostic.code, message = diagnostic.message }
seen.lens_after = lens_with('changed · pm1:')

vim.cmd('silent undo | silent write')
wait_for('the diagnostic go', function() return #vim.diagnostic.get(0) == 0 end)
seen.lens_undone = lens_with('not edited · pm1:')

io.stdout:write(vim.json.encode(seen))
