"""The code action that builds a policy's application."""

import asyncio
import functools
from pathlib import Path

from probemark import api
from probemark.errors import UserError
from probemark.features.policy.app.building import BuiltApplication, build_application
from probemark.features.policy.app.stamp import applications_of
from probemark.features.policy.policy import Policy
from probemark.features.policy.reading import is_policy, load_sound_policy, policy_text, read_policy
from probemark.features.policy.watching import own_target
from probemark.lsp.editor.documents import path_of
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Action, Feature
from probemark.lsp.views.lenses import command, trust_command
from probemark.report.policy.application import application_json, whole_message
from probemark.report.policy.sweeps import require_sound
from probemark.source.layout import read_disk
from probemark.source.source_file import SUFFIX


class PolicyApplications(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {"probemark.mintApp": self._build}

    async def actions_in_text(self, uri: str, text: str, line: int) -> list[Action]:
        path, content = path_of(uri), text.encode(errors="replace")
        if not (path and path.suffix == ".toml" and is_policy(content)):
            return []
        project, policy = self.window.project_holding(path), read_policy(path.resolve(), content)
        try:
            snapshot = project.state.snapshot or await project.current_snapshot()
        except UserError:  # The project's diagnostics say why nothing can be done.
            return []
        if not snapshot.is_trusted:
            return [trust_command(project.state)]
        version = snapshot.session.new
        if made := await asyncio.to_thread(applications_of, version, policy):
            return [command(f"Rebuild {file} from this policy", "mintApp", uri, file=file) for file in made]
        file = version.name_of(_usual_path(policy))
        return [command(f"Build an application from this policy: {file}", "mintApp", uri, file=file)]

    async def _build(self, args: CommandArgs) -> Reply:
        return await self.runner.until_stopped(args.project, "driving the application", self._build_and_write(args))

    async def _build_and_write(self, args: CommandArgs) -> Reply:
        root, policy_path = args.project.state.root, path_of(args.text("uri"))
        if policy_path is None:
            raise UserError("The command needs the `uri` of a policy. Run it from a code action.")
        self._require_saved([policy_path.resolve()])
        policy = load_sound_policy(policy_path)
        file = args.text("file", _usual_path(policy).relative_to(root).as_posix())
        path = (root / file).resolve()
        built = await self.runner.run(args.project, functools.partial(_built, policy, path), is_long=True)
        self._require_saved(list(built.texts))
        built.write()
        await args.project.current_snapshot()
        return {"app": application_json(built, file), "message" if built.texts else "error": whole_message(built, file)}

    def _require_saved(self, paths: list[Path]) -> None:
        """The files are read and written on disk, where an unsaved edit would be missed."""
        for document in self.client.server.workspace.text_documents.values():
            if (path := path_of(document.uri)) and path.resolve() in paths:
                saved, typed = (policy_text(item) for item in (read_disk(path) or b"", document.source.encode()))
                if saved.rstrip() != typed.rstrip():
                    raise UserError(f"{path.name} has unsaved changes. Save it, and try again.")


def _usual_path(policy: Policy) -> Path:
    return policy.path.with_name(f"{policy.path.stem.replace('.', '_')}_app{SUFFIX}")


def _built(policy: Policy, path: Path, session: api.Session) -> BuiltApplication:
    require_sound(policy)
    return build_application(session, policy, session.new.root / own_target(session, policy).file, path)
