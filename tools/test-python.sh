#!/bin/sh
# Usage: tools/test-python.sh   (after make package)
# Installs the wheel into .tools/python, lints the Python of this project, and tests the installed package.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.tools/python/bin:$PATH
export PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# The wheel must do with what it carries.
unset PYTHONPATH VKSCRIPT_BINARY VKSCRIPT_SHADERC

pip uninstall --quiet --yes vkscript 2>/dev/null
pip install --quiet --no-compile "$(ls dist/*.whl)[test]"
vkscript bridge --stubs >python/vkscript/api.pyi
ruff check --quiet --no-cache
mypy --cache-dir .tools/mypy
pytest --quiet -p no:cacheprovider
