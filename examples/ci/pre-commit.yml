repos:
  - repo: local
    hooks:
      - id: reducer-lab
        name: reducer-lab
        # It loads your reducers, so it runs in your environment and not in one of pre-commit's.
        language: system
        entry: reducer-lab check
        pass_filenames: false
        types_or: [python, ts, javascript]
