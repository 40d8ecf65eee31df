"""A notebook in an editor: marks, lenses, hovers and actions lie in the right cell."""

from lsp_editor import RICH, commit, until
from lsprotocol import types

from harness import notebook

NAME = "report.ipynb"
CELLS = ["# Fees", "rate = 2", "%time x = 1\n\ndef fee(amount: int):\n    return amount + rate", "total = 1 + 1"]


class Notebook:
    """Its cells are addressed as the editor's files are, by a name."""

    def __init__(self, editor):
        self._editor, self._cells, self._version = editor, list(CELLS), 1
        self._uri, file_uri = editor.uri(NAME), editor.uri
        editor.uri = lambda name: f"cell:{name}" if isinstance(name, int) else file_uri(name)
        kinds = [types.NotebookCellKind.Markup, *[types.NotebookCellKind.Code] * 3]
        cells = [types.NotebookCell(kind, editor.uri(number)) for number, kind in enumerate(kinds, 1)]
        texts = [types.TextDocumentItem(editor.uri(number), "python", 1, text) for number, text in enumerate(CELLS, 1)]
        document = types.NotebookDocument(self._uri, "jupyter-notebook", 1, cells)
        editor.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(document, texts))

    def append(self, number, text):
        """Types at the end of a cell, and sends only that, as editors do."""
        lines, self._version = self._cells[number - 1].split("\n"), self._version + 1
        end = types.Position(len(lines) - 1, len(lines[-1]))
        self._cells[number - 1] += text
        cell = types.VersionedTextDocumentIdentifier(self._version, self._editor.uri(number))
        typed = types.NotebookDocumentCellContentChanges(
            cell, [types.TextDocumentContentChangePartial(types.Range(end, end), text)]
        )
        change = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(text_content=[typed]))
        document = types.VersionedNotebookDocumentIdentifier(self._version, self._uri)
        self._editor.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(document, change))

    async def save(self):
        (self._editor.root / NAME).write_text(notebook(*self._cells))
        saved = types.DidSaveNotebookDocumentParams(types.NotebookDocumentIdentifier(self._uri))
        self._editor.client.notebook_document_did_save(saved)
        return await self._editor.settled(NAME, self._version)


async def test_edits_are_marked_and_answered_in_their_cells(start, tmp_path):
    commit(tmp_path, {NAME: notebook(*CELLS)})
    editor = await start(tmp_path, RICH)
    opened = Notebook(editor)
    opened.append(3, " + 1")
    opened.append(4, "0")
    assert await opened.save() == {"fee": "changed", "cell_4": "changed"}
    await editor.shows(3, ("changed", 3))
    (mark,) = await editor.shows(4, ("changed", 1))
    assert mark.message == "cell 4 left total as 2, now 11"
    assert await editor.lens_with(3, 3, "changed") and await editor.lenses(2) == {}
    assert "fee(0)" in (await editor.hover(3, 3, 5)).value

    (comment,) = (action.edit for action in await editor.actions(3, 3) if action.edit)
    assert [(uri, edit.range.start.line) for uri, (edit,) in comment.changes.items()] == [("cell:3", 2)]
    assert "Witnessed fee(0) → 2" in (await editor.choose(3, 3, "The old result was right"))["message"]
    await until(lambda: editor.marks(3) == [("violated", 3)])


async def test_the_hover_marks_the_cells_that_differ(start, tmp_path):
    text = "import pandas\ndef f(df):\n    return df.assign(big=df['x'] > 5)\n"
    commit(tmp_path, {"mod.py": text})
    editor = await start(tmp_path, RICH)
    editor.open("mod.py")
    await editor.save("mod.py", text.replace(">", ">="))
    assert "| x | big |\n| --- | --- |\n| 5.0 | **`True`** ◀ |" in (await editor.hover("mod.py", 2, 4)).value
