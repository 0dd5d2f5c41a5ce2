name: Reducers
on: [push, pull_request]
jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - run: pip install . "git+$REDUCER_LAB_GIT"
        env:
          REDUCER_LAB_GIT: ${{ vars.REDUCER_LAB_GIT }}
      - run: reducer-lab check --report-dir reports
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('reports/check.sarif') != '' }}
        with:
          sarif_file: reports/check.sarif
