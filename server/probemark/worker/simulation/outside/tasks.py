"""Queues of background tasks. A task that is queued is noted and not run: its own function is judged by itself."""

from __future__ import annotations

import contextlib
import inspect
from types import SimpleNamespace
from typing import Any

from ..core.patching import when_imported
from ..core.state import STATE, as_json, while_on

TIMING_OPTIONS = ("countdown", "eta", "expires", "queue", "priority", "delay")


def install() -> None:
    when_imported("celery.app.task", lambda module: while_on(module.Task, "apply_async", _queue_celery_task))
    when_imported("celery.app.base", lambda module: while_on(module.Celery, "send_task", _queue_by_name))
    when_imported("huey.api", lambda module: while_on(module.Huey, "enqueue", _queue_huey_task))
    when_imported("rq.queue", lambda module: while_on(module.Queue, "enqueue_call", _queue_rq_job))
    when_imported("dramatiq.actor", lambda module: while_on(module.Actor, "send_with_options", _queue_message))


def _queue(name: str, function: Any, arguments: Any, keywords: Any, options: dict[str, Any]) -> Any:
    """Notes a task with its arguments by name, however they were passed. Returns a stand-in for its handle."""
    given = {**{str(at): item for at, item in enumerate(arguments or ())}, **(keywords or {})}
    with contextlib.suppress(TypeError, ValueError):
        given = dict(inspect.signature(function).bind(*(arguments or ()), **(keywords or {})).arguments)
    timing = {key: as_json(options[key]) for key in TIMING_OPTIONS if options.get(key) is not None}
    STATE.send({"kind": "task", "to": name, "body": as_json(given), **timing})
    number = f"task-{len(STATE.sent)}"
    return SimpleNamespace(id=number, task_id=number, status="PENDING", state="PENDING")


def _queue_celery_task(task: Any, args: Any = None, kwargs: Any = None, *_more: Any, **options: Any) -> Any:
    return _queue(task.name, task.run, args, kwargs, options)


def _queue_by_name(app: Any, name: str, args: Any = None, kwargs: Any = None, *_more: Any, **options: Any) -> Any:
    return _queue(name, getattr(app.tasks.get(name), "run", None), args, kwargs, options)


def _queue_huey_task(_queue_object: Any, task: Any) -> Any:
    return _queue(task.name, None, task.args, task.kwargs, {"eta": task.eta})


def _queue_rq_job(queue: Any, func: Any, args: Any = None, kwargs: Any = None, *_more: Any, **_options: Any) -> Any:
    return _queue(getattr(func, "__qualname__", str(func)), func, args, kwargs, {"queue": queue.name})


def _queue_message(actor: Any, args: Any = None, kwargs: Any = None, **options: Any) -> Any:
    return _queue(actor.actor_name, actor.fn, args, kwargs, options)
