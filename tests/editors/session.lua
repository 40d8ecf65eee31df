-- A user's first minute: trust the project, edit, witness the old result, fix, witness a typed call. Prints what was seen as JSON.

local seen = { chosen = {} }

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

local function diagnostic(code)
  return wait_for('a diagnostic "' .. code .. '"', function()
    local found = vim.diagnostic.get(0)[1]
    return found and found.code == code
      and { line = found.lnum + 1, severity = vim.diagnostic.severity[found.severity], message = found.message }
  end)
end

local wanted
vim.ui.select = function(items, options, choose)
  if options.kind ~= 'codeaction' then
    seen.question = options.prompt
    return choose(items[1], 1)
  end
  for index, item in ipairs(items) do
    if vim.startswith(item.action.title, wanted) then
      table.insert(seen.chosen, item.action.title)
      return choose(item, index)
    end
  end
end

local function code_action(title)
  local count = #seen.chosen
  wanted = title
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  vim.lsp.buf.code_action()
  wait_for('the action "' .. title .. '"', function() return #seen.chosen > count end)
end

dofile(arg[1])
vim.cmd.edit('tax.py')
seen.lens_before = lens_with('pm1:')

vim.cmd('silent %substitute/net >= 100/net > 100/ | silent write')
seen.changed = diagnostic('changed')
seen.lens_after = lens_with('changed: tax(100) was 20, now 0 · pm1:')

code_action('The old result was right')
seen.violated = diagnostic('violated')

vim.cmd('silent undo | silent write')
wait_for('the diagnostic go', function() return #vim.diagnostic.get(0) == 0 end)
seen.lens_fixed = lens_with('not edited · pm1:')

code_action('Witness an input')
wait_for('the comment', function() return vim.fn.getline(1) == '# probemark: example tax(net)' end)
vim.cmd('silent 1substitute/net/250/')
code_action('Witness this call')
lens_with('2/2 witnesses hold')

io.stdout:write(vim.json.encode(seen))
