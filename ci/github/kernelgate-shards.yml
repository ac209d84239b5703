# Takes the place of kernelgate.yml, and spreads the cases over several GPUs of one model. Copy it
# to .github/workflows/, and ci/kernelgate-ci/ to the same place in your repository.
#
# Before a self-hosted runner serves a public repository, require approval for all external
# contributors (Settings > Actions), and give the environment `gpu-forks` required reviewers.
# kernelgate.yml has the other steps. This one needs the make targets regress, record and merge.
name: kernelgate

on:
  pull_request:
  merge_group:
  push:
    branches: [main]
    paths-ignore: ['**/history/*.json']

permissions: {}

# A newer push replaces a pull request's run. Every commit on main keeps its own.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.number || github.sha }}
  cancel-in-progress: true

# Settings go here, and the runner's label in place of 'gpu' below: a fork's pull request cannot read
# the repository's variables.
env:
  PAIRED: "" # 1 compares with the target branch, so that no stored baseline is needed
  SANITIZE: "" # all, changed or none: the cases to run under compute-sanitizer
  KEY: gate # one word; each workflow that comments needs its own
  NUMBER: ${{ github.event.number }}
  BEFORE: ${{ github.event_name == 'push' && github.event.before || github.event.merge_group.base_sha }}

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    runs-on: [self-hosted, "${{ vars.KERNELGATE_RUNNER || 'gpu' }}"]
    timeout-minutes: 60
    environment: ${{ github.event.number && github.event.pull_request.head.repo.full_name != github.repository && 'gpu-forks' || '' }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the baseline's code is built from the history
          persist-credentials: false
      - name: Fetch the submodules and LFS files
        run: python3 -B ci/kernelgate-ci complete-checkout "$BEFORE"
        env:
          KERNELGATE_TOKEN: ${{ github.token }}
      - name: Find the commit that the change started from
        run: |
          start=$(python3 -B ci/kernelgate-ci base "$BEFORE")
          echo "START=$start" >>"$GITHUB_ENV"
      # Not the runner's own folder: through GitHub's cache, no pull request's build reaches main.
      - run: echo "KERNELGATE_CACHE=$RUNNER_TEMP/kernelgate-cache" >>"$GITHUB_ENV"
      - uses: actions/cache/restore@v5
        id: restore
        with:
          path: ${{ env.KERNELGATE_CACHE }}
          key: kernelgate-${{ env.KEY }}-
          restore-keys: kernelgate-${{ env.KEY }}-
      - name: Measure
        continue-on-error: true # the verdict is the judge's
        run: make -j"$(nproc)" regress ARGS="${START:+--target $START} --shard $INDEX/$COUNT -o build/shards/$INDEX"
        env:
          INDEX: ${{ matrix.index }}
          COUNT: ${{ strategy.job-total }}
          BASE: ${{ (env.PAIRED || vars.KERNELGATE_PAIRED) && env.START || '' }}
      - name: Name the cache after the builds in it
        id: builds
        if: ${{ !cancelled() }}
        run: |
          builds=$(find "$KERNELGATE_CACHE" -mindepth 1 -maxdepth 1 -type d 2>/dev/null | sort) || true
          echo "key=${builds:+kernelgate-$KEY-$(sha256sum <<<"$builds" | cut -c-16)}" >>"$GITHUB_OUTPUT"
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && steps.builds.outputs.key && steps.builds.outputs.key != steps.restore.outputs.cache-matched-key }}
        with:
          path: ${{ env.KERNELGATE_CACHE }}
          key: ${{ steps.builds.outputs.key }}
      - uses: actions/upload-artifact@v6
        with:
          name: kernelgate-shard-${{ matrix.index }}
          path: build/shards
          overwrite: true

  # It runs even if a shard did not, to say which. It needs kernelgate, but no GPU.
  judge:
    needs: shard
    if: ${{ !cancelled() }}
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
          fetch-depth: 0 # to list edits to the gate
          persist-credentials: false
      - name: Link the charts where they will be published
        if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
        run: |
          echo "KERNELGATE_PAGE_URL=" >>"$GITHUB_ENV" # GitHub serves no page from a branch
          echo "KERNELGATE_REPORT_URL=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/raw/kernelgate-reports/pr-$NUMBER/$KEY/$GITHUB_RUN_ID" >>"$GITHUB_ENV"
      - uses: actions/download-artifact@v7
        with:
          pattern: kernelgate-shard-*
          merge-multiple: true
          path: build/shards
      - if: vars.KERNELGATE_RUNNER || vars.KERNELGATE_PAIRED
        run: echo "::notice::Pull requests from forks cannot read KERNELGATE_RUNNER or KERNELGATE_PAIRED. Write their values in the workflow."
      - name: Find the commit that the change started from
        run: |
          start=$(python3 -B ci/kernelgate-ci base "$BEFORE")
          echo "START=$start" >>"$GITHUB_ENV"
      - name: Merge and judge
        run: make -j"$(nproc)" merge SHARDS='build/shards/*/results.json' ARGS="${START:+--target $START} $ARGS"
      - name: Write the job summary, and mark the source lines
        if: ${{ !cancelled() }}
        run: |
          python3 -B ci/kernelgate-ci summary >>"$GITHUB_STEP_SUMMARY"
          python3 -B ci/kernelgate-ci annotate
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: kernelgate-report
          path: build/report
          overwrite: true
      - name: Record the run, slower or not
        id: record
        if: ${{ !cancelled() && github.event_name == 'push' }}
        run: make record && python3 -B ci/kernelgate-ci collect
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.record.outcome == 'success' }}
        with:
          name: kernelgate-changes
          path: build/changes
          overwrite: true

  # The required check. GitHub counts a skipped one as passed, so this alone outlives a cancellation,
  # for a moment and away from the GPU.
  gate:
    needs: judge
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: test "$RESULT" = success || { echo "::error::The job judge ended as $RESULT."; exit 1; }
        env:
          RESULT: ${{ needs.judge.result }}

  # The jobs that may write run away from the GPU, and build nothing.
  comment:
    needs: judge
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
      - uses: actions/download-artifact@v7
        continue-on-error: true # the comment then says that there is no report
        with:
          name: kernelgate-report
          path: build/report
      - run: python3 -B ci/kernelgate-ci publish "pr-$NUMBER/$KEY/$GITHUB_RUN_ID"
      - if: ${{ !cancelled() }}
        run: python3 -B ci/kernelgate-ci comment "$NUMBER" --key "$KEY"

  record:
    needs: judge
    if: ${{ !cancelled() && needs.judge.outputs.recorded == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write # only if main is protected
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: kernelgate-changes
          path: build/changes
      - run: python3 -B ci/kernelgate-ci push-history
        env:
          KERNELGATE_TOKEN: ${{ secrets.KERNELGATE_TOKEN || github.token }}
