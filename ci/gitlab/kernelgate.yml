# Gates merge requests, records the default branch, and refreshes the baseline on request. Include
# it from .gitlab-ci.yml, and copy ci/kernelgate-ci/ to the same place in your repository.
#
#   include:
#     - local: ci/gitlab/kernelgate.yml
#
# Tag the GPU's runner `gpu`. LFS files need git-lfs there.
# Two masked variables hold access tokens. A job whose token is not set is left out.
#   KERNELGATE_COMMENT_TOKEN  role Reporter, scope api
#   KERNELGATE_TOKEN          role Developer, scopes api and write_repository; protect it
# Every branch can read the first. On GitLab.com's free tier, which has no project access tokens, use
# personal ones of accounts made for this purpose.
# Plain ones say what to gate. Without them, it is `make regress`, or else what kernelgate.ini names.
#   KERNELGATE_TRACE          the command to trace, which no shell reads
#   KERNELGATE_BUILD_COMMAND  a shell command that builds a checkout: this one, and the base's
#   KERNELGATE_TRACE_PRELOAD  Python modules to import once for all rounds, such as torch
# GitLab expands $ in those unless they have `expand: false`.
# And three are switches.
#   KERNELGATE_PAIRED         1 compares with the target branch, so that no stored baseline is needed
#   KERNELGATE_CHANGED        1 has merge requests measure only the cases that they change
#   SANITIZE                  all, changed or none: the cases to run under compute-sanitizer

# Without these rules, a merge request's pipeline would hold only the jobs below, and your own tests
# would no longer block the merge. If you have workflow rules, yours replace these: put the first two
# at their top. A job of yours that is limited to branches needs the first among its own rules, or
# `merge_requests` in its `only`.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_REF_PROTECTED != "true" && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always

.kernelgate-gpu:
  stage: test
  tags: [gpu]
  timeout: 1h
  variables:
    GIT_DEPTH: "0" # the baseline's code is built from the history
    GIT_SUBMODULE_STRATEGY: recursive
    GIT_SUBMODULE_FORCE_HTTPS: "true" # so that the job's token serves

.kernelgate-regress:
  extends: .kernelgate-gpu
  cache:
    # A build is valid only at the path where it was made.
    key: kernelgate-$CI_RUNNER_ID-$CI_CONCURRENT_PROJECT_ID
    paths: [.kernelgate-cache/]
    when: always

# GitLab caches only inside the checkout, where git must ignore the folder.
.kernelgate-use-cache: &kernelgate-use-cache |
  export KERNELGATE_CACHE="$PWD/.kernelgate-cache"
  mkdir -p .git/info
  git check-ignore -q .kernelgate-cache/ || echo /.kernelgate-cache/ >>.git/info/exclude

.kernelgate-api:
  stage: test
  image: python:3.12
  timeout: 10m

kernelgate:
  extends: .kernelgate-regress
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_IID
  script:
    - *kernelgate-use-cache
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - export KERNELGATE_REPORT_URL="$CI_JOB_URL/artifacts/raw/build/report"
    - export KERNELGATE_PAGE_URL="$CI_JOB_URL/artifacts/file/build/report/index.html"
    - start=$(git merge-base HEAD "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    - python3 -B ci/kernelgate-ci complete-checkout "$start"
    - python3 -B ci/kernelgate-ci regress "$start" || status=$?
    - mkdir -p build && python3 -B ci/kernelgate-ci code-quality >build/code-quality.json
    - exit "${status:-0}"
  artifacts:
    when: always
    expose_as: kernelgate report
    paths: [build/report/]
    reports:
      junit: build/report/junit.xml
      codequality: build/code-quality.json

kernelgate-comment:
  extends: .kernelgate-api
  interruptible: true
  needs: [kernelgate]
  rules:
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID && $KERNELGATE_COMMENT_TOKEN
      when: always
  script:
    - KERNELGATE_TOKEN="$KERNELGATE_COMMENT_TOKEN" python3 -B ci/kernelgate-ci comment "$CI_MERGE_REQUEST_IID"

kernelgate-main:
  extends: .kernelgate-regress
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - *kernelgate-use-cache
    - start=$(python3 -B ci/kernelgate-ci base "$CI_COMMIT_BEFORE_SHA")
    - python3 -B ci/kernelgate-ci complete-checkout "$start"
    - python3 -B ci/kernelgate-ci regress "$start" --whole || status=$?
    # GitLab shows a merge request's findings only beside a report of its target.
    - mkdir -p build && echo '[]' >build/code-quality.json
    - python3 -B ci/kernelgate-ci record
    - python3 -B ci/kernelgate-ci collect
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [build/report/, build/changes/]
    reports:
      junit: build/report/junit.xml
      codequality: build/code-quality.json

kernelgate-record:
  extends: .kernelgate-api
  needs: [kernelgate-main]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $KERNELGATE_TOKEN
      when: always
  script:
    - python3 -B ci/kernelgate-ci push-history

# Start it from a pipeline of the default branch. The variable FILTER narrows it.
kernelgate-baseline:
  extends: .kernelgate-gpu
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $KERNELGATE_TOKEN
      when: manual
      allow_failure: true
  script:
    - mkdir -p build/changes
    - python3 -B ci/kernelgate-ci complete-checkout ""
    - python3 -B ci/kernelgate-ci baseline >build/changes/log.txt || status=$?
    - cat build/changes/log.txt
    - test -z "${status:-}"
    - python3 -B ci/kernelgate-ci collect
    - python3 -B ci/kernelgate-ci propose-baseline
