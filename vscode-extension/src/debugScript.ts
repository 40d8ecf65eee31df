/** A Python script that makes one call, and stops just before it. */

import type { Input } from "./protocol";

export function debugScript(module: string, importRoot: string, { setup, call }: Input): string {
  // A JSON string is also a Python string.
  return `"""Written by probemark to debug one input. Unlike a check, it runs outside the sandbox."""

import asyncio as _asyncio
import importlib as _importlib
import inspect as _inspect
import itertools as _itertools
import sys as _sys

_sys.path.insert(0, ${JSON.stringify(importRoot)})
_module = _importlib.import_module(${JSON.stringify(module)})
globals().update({name: value for name, value in vars(_module).items() if not name.endswith("__")})

${setup}
breakpoint()  # Step into the next line.
_result = (${call.includes("#") ? `${call}\n` : call})
if _inspect.iscoroutine(_result):
    _result = _asyncio.run(_result)
elif _inspect.isgenerator(_result):
    _result = [*_itertools.islice(_result, 1000)]
_sys.stdout.write(f"{_result!r}\\n")
`;
}
