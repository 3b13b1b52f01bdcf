-- Plays the steps in $STEPS through Neovim's own client, and writes what each gave to $RESULTS.
local plan = vim.fn.json_decode(vim.env.STEPS)
local patience = 60000
local versions = {} -- of each file, when its diagnostics were last published
local publish = "textDocument/publishDiagnostics"
local client = vim.lsp.start_client({
  cmd = plan.server,
  flags = { debounce_text_changes = 0 },
  handlers = {
    [publish] = function(failure, report, ...)
      vim.lsp.handlers[publish](failure, report, ...)
      versions[report.uri] = report.version
    end,
  },
})
assert(vim.wait(patience, function() return vim.lsp.get_client_by_id(client) end))

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function request(method, params)
  local reply = assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, patience))[client]
  assert(not reply.error, vim.inspect(reply.error))
  return reply.result or false
end

-- Puts the cursor just after some text.
local function move_after(mark)
  local before = text():sub(1, select(2, assert(text():find(mark, 1, true))))
  vim.api.nvim_win_set_cursor(0, { select(2, before:gsub("\n", "")) + 1, #before:match("[^\n]*$") })
end

local steps = {}

function steps.open(path)
  vim.cmd("edit " .. vim.fn.fnameescape(path))
  vim.lsp.buf_attach_client(0, client)
  return vim.bo.filetype
end

function steps.type(lines)
  versions = {}
  vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(lines, "\n"))
  return true
end

-- Each with the text that the editor underlines.
function steps.diagnostics()
  local buffer, uri = vim.api.nvim_get_current_buf(), vim.uri_from_bufnr(0)
  assert(vim.wait(patience, function() return versions[uri] == vim.lsp.util.buf_versions[buffer] end))
  return vim.tbl_map(function(d)
    return { d.severity, vim.fn.getline(d.lnum + 1):sub(d.col + 1, d.end_col), d.message }
  end, vim.diagnostic.get(0))
end

function steps.ask(method, mark)
  move_after(mark)
  return request(method, vim.lsp.util.make_position_params())
end

function steps.complete(mark, label)
  for _, item in ipairs(steps.ask("completion", mark)) do
    if item.label == label then
      vim.lsp.util.apply_text_edits({ item.textEdit }, vim.api.nvim_get_current_buf(), "utf-16")
    end
  end
  return text()
end

-- The file, and the rest of the line, that the editor jumps to.
function steps.jump(mark)
  local start = vim.api.nvim_get_current_buf()
  vim.lsp.util.jump_to_location(steps.ask("definition", mark), "utf-16")
  local place = { vim.fn.expand("%:t"), vim.fn.getline("."):sub(vim.fn.col(".")) }
  vim.api.nvim_set_current_buf(start)
  return place
end

function steps.format()
  local edits = request("formatting", vim.lsp.util.make_formatting_params())
  vim.lsp.util.apply_text_edits(edits or {}, vim.api.nvim_get_current_buf(), "utf-16")
  return text()
end

-- The syntax group of the last letter of each mark.
function steps.groups(marks)
  return vim.tbl_map(function(mark)
    move_after(mark)
    return vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col(".") - 1, 1), "name")
  end, marks)
end

vim.o.virtualedit, vim.o.hidden = "onemore", true
local results = {}
for _, step in ipairs(plan.steps) do
  results[step[1]] = steps[step[2]](unpack(step, 3))
end
vim.fn.writefile({ vim.fn.json_encode(results) }, vim.env.RESULTS)
