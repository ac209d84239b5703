# Gates pull requests, and records each push to main. Copy it to .github/workflows/, and
# ci/kernelgate-ci/ to the same place in your repository.
#
# Before a self-hosted runner serves a public repository, require approval for all external
# contributors (Settings > Actions), and give the environment `gpu-forks` required reviewers.
name: kernelgate

on:
  pull_request:
  push:
    branches: [main]
    paths-ignore: ['**/history/*.json']

permissions: {}

# A newer push replaces a pull request's run. Every commit on main keeps its own.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.number || github.sha }}
  cancel-in-progress: true

env:
  KEY: gate # one word; each workflow that comments needs its own
  NUMBER: ${{ github.event.number }}

jobs:
  gate:
    runs-on: [self-hosted, "${{ vars.KERNELGATE_RUNNER || 'gpu' }}"]
    timeout-minutes: 60
    environment: ${{ github.event.number && github.event.pull_request.head.repo.full_name != github.repository && 'gpu-forks' || '' }}
    permissions:
      contents: read
    outputs:
      recorded: ${{ steps.record.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # to list edits to the gate, and for BASE
          persist-credentials: false
      - name: Link the charts where they will be published
        if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
        run: echo "KERNELGATE_REPORT_URL=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/raw/kernelgate-reports/pr-$NUMBER/$KEY/$GITHUB_RUN_ID" >>"$GITHUB_ENV"
      - name: Measure and judge
        run: make -j"$(nproc)" regress
        env:
          # With the variable KERNELGATE_PAIRED set, no stored baseline is needed.
          BASE: ${{ vars.KERNELGATE_PAIRED && 'HEAD^' || '' }}
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: python3 ci/kernelgate-ci summary >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kernelgate-report
          path: build/report
          overwrite: true
      - name: Record the run, slower or not
        id: record
        if: ${{ !cancelled() && github.event_name == 'push' }}
        run: make record && python3 ci/kernelgate-ci collect
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.record.outcome == 'success' }}
        with:
          name: kernelgate-changes
          path: build/changes
          overwrite: true

  # The jobs that may write run away from the GPU, and build nothing.
  comment:
    needs: gate
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the branch kernelgate-reports
      pull-requests: write
    env:
      KERNELGATE_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        continue-on-error: true # the comment then says that there is no report
        with:
          name: kernelgate-report
          path: build/report
      - run: python3 ci/kernelgate-ci publish "pr-$NUMBER/$KEY/$GITHUB_RUN_ID"
      - if: ${{ !cancelled() }}
        run: python3 ci/kernelgate-ci comment "$NUMBER" --key "$KEY"

  record:
    needs: gate
    if: ${{ !cancelled() && needs.gate.outputs.recorded == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write # only if main is protected
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: kernelgate-changes
          path: build/changes
      - run: python3 ci/kernelgate-ci push-history
        env:
          KERNELGATE_TOKEN: ${{ secrets.KERNELGATE_TOKEN || github.token }}
