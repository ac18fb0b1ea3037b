"""Imports a suite's file, and says which code its trials depend on."""

import ast
import importlib
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from .._errors import InputError
from .._json import path_text
from .failures import PACKAGE
from .suite import Suite

#: The keys of a suite that a trial's key covers, or on which no trial depends.
_COVERED = {
    "name",
    "description",
    "policy",
    "rules",
    "goals",
    "cases",
    "pass_at",
    "trials",
    "gate",
    "judge",
    "concurrency",
}


def load_suite(file: Path) -> Suite:
    return suite_in(import_file(file), file)


def import_file(file: Path, execute: Callable[[ModuleType], None] | None = None) -> ModuleType:
    """Pytest gives `execute`, which rewrites the asserts."""
    root, parts = file.parent, [file.stem.replace(".", "_")]
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    if root != file.parent:
        sys.path.append(str(file.parent))
        importlib.import_module(".".join(parts[:-1]))
    spec = importlib.util.spec_from_file_location(".".join(parts), file)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if execute:
        execute(module)
    else:
        # Cached bytecode is told from its source by the second, and would miss a quick edit.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def suite_in(module: ModuleType, file: Path) -> Suite:
    found = {id(one): (name, one) for name, one in vars(module).items() if isinstance(one, Suite)}.values()
    suites = [pair for pair in found if pair[1].file == file] or list(found)
    if not suites:
        raise InputError(f"{file}  has no suite. Write `suite = nofluke.Suite(...)` at the top level.")
    if len(suites) > 1:
        raise InputError(f"{file}  has several suites: {', '.join(name for name, _ in suites)}. Give each a file.")
    return suites[0][1]


def own_modules() -> list[str]:
    """The imported files that no installed package holds."""
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    others = (PACKAGE, *(folder + os.sep for folder in installed))
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    own = {one for one in files if isinstance(one, str) and not one.startswith(others) and "site-packages" not in one}
    return sorted(path_text(os.path.abspath(one)) for one in own if one.endswith(".py") and os.path.isfile(one))


def shared_code(file: Path) -> str:
    """The file without its goals, cases and settings, so that an edit to those keeps the trials."""
    source = importlib.util.decode_source(file.read_bytes())
    module = ast.parse(source)
    names = [node.id for node in ast.walk(module) if isinstance(node, ast.Name)]

    def is_goal(node: ast.stmt) -> bool:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or node.name in names:
            return False
        return [bool(re.match(r"\w+\.goal\b", ast.unparse(one))) for one in node.decorator_list] == [True]

    def is_covered(keyword: ast.keyword) -> bool:
        return keyword.arg in _COVERED and not (keyword.arg == "cases" and "perturb" in ast.unparse(keyword))

    module.body = [node for node in module.body if not is_goal(node)]
    for node in module.body:
        call = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("Suite", "nofluke.Suite"):
            call.keywords = [one for one in call.keywords if not is_covered(one)]
    return ast.unparse(module)
