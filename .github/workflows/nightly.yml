name: nightly

# No event of a pull request may start this workflow: it runs on the lab's own machine.
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  faults:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: .ci/run -e faults

  reproduce:
    # Without the variable there is no runner, and the job would wait in the queue for a day.
    if: vars.BENCHMARK_DATA != ''
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 600
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install tox
      - run: python -m tox -e nightly
        env:
          BENCHMARK_DATA: ${{ vars.BENCHMARK_DATA }}
      - name: Show the tables
        if: ${{ !cancelled() && hashFiles('results/local/nightly/tables/*.md') != '' }}
        run: awk 'FNR == 1 { print "" } 1' results/local/nightly/tables/*.md >> "$GITHUB_STEP_SUMMARY"
      - name: Publish the tables and the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly
          path: |
            results/local/nightly/figures
            results/local/nightly/manifests
            results/local/nightly/report.html
            results/local/nightly/scores.csv
            results/local/nightly/tables
