"""The commands behind code actions. Each takes one object, and answers `{message}`, `{result}` or `{error}`."""

from typing import Any

from probemark.lsp.editor.documents import source_path
from probemark.lsp.editor.text import Lines
from probemark.lsp.editor.unsaved import has_unsaved_code, is_unsaved
from probemark.lsp.features.baseline import Baseline
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Reply, replied
from probemark.lsp.features.crashes import Crashes
from probemark.lsp.features.debugging import Debugging
from probemark.lsp.features.feature import Feature
from probemark.lsp.features.learn import Learn
from probemark.lsp.features.ledger import Ledger
from probemark.lsp.features.policy import Policies
from probemark.lsp.features.policy_application import PolicyApplications
from probemark.lsp.features.prove import Prove
from probemark.lsp.features.reach import Reach
from probemark.lsp.features.repair import Repairs
from probemark.lsp.features.rewrite import Rewriting
from probemark.lsp.features.stop import Stop
from probemark.lsp.features.wizard.offers import Mint
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.window import Window
from probemark.source.layout import read_disk
from probemark.source.notebooks import as_source

FEATURES: tuple[type[Feature], ...] = (
    Ledger,
    Learn,
    Mint,
    Rewriting,
    Reach,
    Stop,
    Repairs,
    Crashes,
    Prove,
    Policies,
    PolicyApplications,
    Debugging,
    Baseline,
)
RUN_SAVED_CODE = frozenset(
    f"probemark.{name}"
    for name in ("witness", "witnessOld", "keep", "tryInput", "reach", "suppose", "explain", "repair", "prove")
)


class FeatureSet:
    """All features of one window, and the commands that they answer."""

    def __init__(self, window: Window) -> None:
        self._window, self._runner = window, CommandRunner()
        self.features = [feature(window, self._runner) for feature in FEATURES]
        self.handlers = {name: handler for feature in self.features for name, handler in feature.handlers().items()}
        window.followers += [feature.follow for feature in self.features]

    async def run(self, name: str, argument: Any) -> Reply:
        return await replied(self._dispatch(name, argument))

    def close(self) -> None:
        for feature in self.features:
            feature.close()
        self._runner.close()

    async def _dispatch(self, name: str, argument: Any) -> Reply:
        fields = argument if isinstance(argument, dict) else {"uri": argument}
        project = self._window.project_at(fields.get("uri"))
        path = source_path(fields.get("uri") or "")
        file = path.relative_to(project.state.root).as_posix() if path else ""
        args = CommandArgs(project, file, fields)
        if name not in RUN_SAVED_CODE:
            return await self.handlers[name](args)
        unsaved = _with_unsaved_code(project)
        target = fields.get("target")
        if (
            name != "probemark.witnessOld"
            and file in unsaved
            and isinstance(target, str)
            and is_unsaved(*unsaved[file], target)
        ):
            return {
                "error": f"Save {file} first: {target} has unsaved changes, and only saved code is run.",
                "needs": "save",
            }
        reply = await self.handlers[name](args)
        if unsaved and "error" not in reply:
            reply["remark"] = f"This ran the saved code, without the unsaved changes in {', '.join(unsaved)}."
            reply |= {"message": f"{reply['message']} {reply['remark']}"} if "message" in reply else {}
        return reply


def _with_unsaved_code(project: Project) -> dict[str, tuple[Lines, bytes]]:
    """The buffer's lines and the source on disk, by file."""
    found = {}
    for document in project.state.documents.values():
        saved = as_source(document.file, read_disk(project.state.root / document.file)) or b""
        if has_unsaved_code(document.lines, saved):
            found[document.file] = document.lines, saved
    return found
