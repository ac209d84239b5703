name: kernelgate
description: Tell whether this change made GPU code wrong or slower. Check out and install kernelgate first.

inputs:
  command:
    description: The command to trace, which no shell reads. By default, what kernelgate.ini names.
    default: ""
  build:
    description: A shell command that builds a checkout. It runs for this commit and for the base.
    default: ""
  preload:
    description: Python modules to import once for all rounds, such as torch.
    default: ""
  paired:
    description: true measures the target branch too; false compares with the stored baseline.
    default: "true"
  args:
    description: More options for `kernelgate regress`.
    default: ""
  key:
    description: One word. Each gate of a repository needs its own, for its report and comment.
    default: gate
  token:
    description: Reads the history, the submodules and the LFS files.
    default: ${{ github.token }}
  comment-token:
    description: If given, the summary also goes in a comment. It needs write access to pull requests.
    default: ""

runs:
  using: composite
  steps:
    - name: Fetch the history, submodules and LFS files
      shell: bash
      run: python3 -B "$GITHUB_ACTION_PATH/../../kernelgate-ci" complete-checkout "${BEFORE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}"
      env:
        KERNELGATE_TOKEN: ${{ inputs.token }}
        BEFORE: ${{ github.event_name == 'push' && github.event.before || github.event.merge_group.base_sha }}
    - name: Measure and judge
      shell: bash
      run: |
        rm -f build/report/summary.md # an earlier job's verdict is not this one's
        export KERNELGATE_CACHE="${KERNELGATE_CACHE:-$RUNNER_TEMP/kernelgate-cache}"
        start=$(python3 -B "$GITHUB_ACTION_PATH/../../kernelgate-ci" base "${BEFORE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}")
        python3 -B "$GITHUB_ACTION_PATH/../../kernelgate-ci" regress "$start"
      env:
        KERNELGATE_TRACE: ${{ inputs.command }}
        KERNELGATE_BUILD_COMMAND: ${{ inputs.build }}
        KERNELGATE_TRACE_PRELOAD: ${{ inputs.preload }}
        KERNELGATE_PAIRED: ${{ inputs.paired }}
        ARGS: ${{ inputs.args }}
        BEFORE: ${{ github.event_name == 'push' && github.event.before || github.event.merge_group.base_sha }}
    - name: Write the job summary, and mark the source lines
      if: ${{ !cancelled() }}
      shell: bash
      run: |
        python3 -B "$GITHUB_ACTION_PATH/../../kernelgate-ci" summary >>"$GITHUB_STEP_SUMMARY"
        python3 -B "$GITHUB_ACTION_PATH/../../kernelgate-ci" annotate
    - uses: actions/upload-artifact@v6
      if: ${{ !cancelled() }}
      with:
        name: kernelgate-${{ inputs.key }}
        path: build/report
        overwrite: true
    - name: Comment
      if: ${{ !cancelled() && inputs.comment-token && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
      shell: bash
      run: python3 -B "$GITHUB_ACTION_PATH/../../kernelgate-ci" comment "$NUMBER" --key "$KEY"
      env:
        KERNELGATE_TOKEN: ${{ inputs.comment-token }}
        NUMBER: ${{ github.event.number }}
        KEY: ${{ inputs.key }}
