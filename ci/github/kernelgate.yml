# Gates pull requests, and records each push to main. Copy it to .github/workflows/, and
# ci/kernelgate-ci/ to the same place in your repository.
#
# 1. Give a self-hosted runner the label `gpu`. Node 24 needs version 2.327.1 or newer, and LFS files
#    need git-lfs.
# 2. In Settings > Actions, let workflows create pull requests, and require approval for all external
#    contributors. A fork can edit this file, so that setting is what guards the runner.
# 3. Create the environment `gpu-forks`, with required reviewers. Without them it holds nothing back.
# 4. Make `gate` a required check. It reports in a merge queue too, and a cancelled run does not pass.
#
# In a private repository, step 4 needs Pro or Team, and step 3 and the merge queue need Enterprise.
# Jobs on the GPU only read. Those that write run on hosted runners, and build nothing.
# Checks of a pull request that GitHub's own token opened wait for "Approve workflows to run". To
# avoid that, store another token as the secret KERNELGATE_TOKEN.
# For a second device model, copy this file with another `name`, runner label and KEY.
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
  ONLY_CHANGED: "" # 1 has pull requests measure only the cases that they change
  SANITIZE: "" # all, changed or none: the cases to run under compute-sanitizer
  KEY: gate # one word; each workflow that comments needs its own
  NUMBER: ${{ github.event.number }}
  BEFORE: ${{ github.event_name == 'push' && github.event.before || github.event.merge_group.base_sha }}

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
          fetch-depth: 0 # the baseline's code is built from the history
          persist-credentials: false
      - name: Link the charts where they will be published
        if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
        run: |
          echo "KERNELGATE_PAGE_URL=" >>"$GITHUB_ENV" # GitHub serves no page from a branch
          echo "KERNELGATE_REPORT_URL=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/raw/kernelgate-reports/pr-$NUMBER/$KEY/$GITHUB_RUN_ID" >>"$GITHUB_ENV"
      - if: vars.KERNELGATE_RUNNER || vars.KERNELGATE_PAIRED
        run: echo "::notice::Pull requests from forks cannot read KERNELGATE_RUNNER or KERNELGATE_PAIRED. Write their values in the workflow."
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
      - name: Measure and judge
        run: python3 -B ci/kernelgate-ci regress "$START"
        env:
          KERNELGATE_PAIRED: ${{ env.PAIRED || vars.KERNELGATE_PAIRED }}
          # The history needs every case.
          KERNELGATE_CHANGED: ${{ github.event_name != 'push' && env.ONLY_CHANGED || '' }}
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
        run: python3 -B ci/kernelgate-ci record && python3 -B ci/kernelgate-ci collect
      - uses: actions/upload-artifact@v6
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
      - uses: actions/download-artifact@v7
        continue-on-error: true # the comment then says that there is no report
        with:
          name: kernelgate-report
          path: build/report
      - run: python3 -B ci/kernelgate-ci publish "pr-$NUMBER/$KEY/$GITHUB_RUN_ID"
      - if: ${{ !cancelled() }}
        run: python3 -B ci/kernelgate-ci comment "$NUMBER" --key "$KEY"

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
      - uses: actions/download-artifact@v7
        with:
          name: kernelgate-changes
          path: build/changes
      - run: python3 -B ci/kernelgate-ci push-history
        env:
          KERNELGATE_TOKEN: ${{ secrets.KERNELGATE_TOKEN || github.token }}
