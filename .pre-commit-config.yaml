# The checks of .ci/run that take seconds. To turn them on: uvx pre-commit install
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run --group test --group lint ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: uv run --group test --group lint ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: uv run --group test --group lint mypy
        language: system
        types: [python]
        pass_filenames: false
      - id: import-rules
        name: import rules
        entry: uv run --group test --group lint lint-imports
        language: system
        types: [python]
        pass_filenames: false
