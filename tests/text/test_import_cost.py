"""Every command imports these packages, so importing them must load nothing slow and compile no pattern."""

import subprocess
import sys

SCRIPT = """
import importlib, pkgutil, re, sys

packages = tuple(f"gptme_ambient.{name}" for name in ("text", "memory", "preflight", "evidence"))
real_compile = re.compile

def watched_compile(*arguments, **options):
    if sys._getframe(1).f_globals["__name__"].startswith(packages):
        print("compiled", arguments[0])
    return real_compile(*arguments, **options)

re.compile = watched_compile
for package in packages:
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)
print(*sys.modules)
"""
SLOW = {"yaml", "frontmatter", "bs4", "chardet", "markdown_it", "scipy", "statistics", "email", "html"}


def test_importing_loads_nothing_slow_and_compiles_no_pattern():
    *compiled, modules = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).splitlines()
    assert "gptme_ambient.preflight.wording" in modules.split()
    assert SLOW.intersection(modules.split()) == set()
    assert compiled == []
