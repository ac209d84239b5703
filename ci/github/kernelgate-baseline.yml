# Refreshes the baseline when started by hand, and opens a pull request with old against new.
# Copy it to .github/workflows/, beside kernelgate.yml.
name: kernelgate baseline

on:
  workflow_dispatch:
    inputs:
      filter:
        description: Only the cases that match, such as sobel/*
        required: false

permissions: {}

jobs:
  measure:
    runs-on: [self-hosted, "${{ vars.KERNELGATE_RUNNER || 'gpu' }}"]
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Fetch the submodules and LFS files
        run: python3 -B ci/kernelgate-ci complete-checkout ""
        env:
          KERNELGATE_TOKEN: ${{ github.token }}
      - name: Measure
        shell: bash # with pipefail
        env:
          FILTER: ${{ inputs.filter }}
        run: |
          mkdir -p build/changes
          python3 -B ci/kernelgate-ci baseline | tee build/changes/log.txt
          python3 -B ci/kernelgate-ci collect
      - uses: actions/upload-artifact@v6
        with:
          name: kernelgate-changes
          path: build/changes
          overwrite: true

  propose:
    needs: measure
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: kernelgate-changes
          path: build/changes
      - run: python3 -B ci/kernelgate-ci propose-baseline
        env:
          KERNELGATE_TOKEN: ${{ secrets.KERNELGATE_TOKEN || github.token }}
