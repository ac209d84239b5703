# Gates merge requests, records the default branch, and refreshes the baseline on request. Include
# it from .gitlab-ci.yml, and copy ci/kernelgate-ci/ to the same place in your repository.
#
# Two masked variables hold project access tokens. A job whose token is not set is left out.
#   KERNELGATE_COMMENT_TOKEN  role Reporter, scope api
#   KERNELGATE_TOKEN          role Developer, scopes api and write_repository; protect it

.kernelgate-gpu:
  stage: test
  tags: [gpu]
  timeout: 1h
  variables:
    GIT_DEPTH: "0" # to list edits to the gate, and for BASE

.kernelgate-api:
  stage: test
  image: python:3.12
  timeout: 10m

kernelgate:
  extends: .kernelgate-gpu
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_IID
  script:
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - export KERNELGATE_REPORT_URL="$CI_JOB_URL/artifacts/raw/build/report"
    # With the variable KERNELGATE_PAIRED set, no stored baseline is needed.
    - make -j"$(nproc)" regress BASE="${KERNELGATE_PAIRED:+$(git merge-base HEAD "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME")}"
  artifacts:
    when: always
    expose_as: kernelgate report
    paths: [build/report/]
    reports:
      junit: build/report/junit.xml

kernelgate-comment:
  extends: .kernelgate-api
  interruptible: true
  needs: [kernelgate]
  rules:
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID && $KERNELGATE_COMMENT_TOKEN
      when: always
  script:
    - KERNELGATE_TOKEN="$KERNELGATE_COMMENT_TOKEN" python3 ci/kernelgate-ci comment "$CI_MERGE_REQUEST_IID"

kernelgate-main:
  extends: .kernelgate-gpu
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - make -j"$(nproc)" regress BASE="${KERNELGATE_PAIRED:+HEAD^}" || status=$?
    - make record
    - python3 ci/kernelgate-ci collect
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [build/report/, build/changes/]
    reports:
      junit: build/report/junit.xml

kernelgate-record:
  extends: .kernelgate-api
  needs: [kernelgate-main]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $KERNELGATE_TOKEN
      when: always
  script:
    - python3 ci/kernelgate-ci push-history

# Start it from a pipeline of the default branch. The variable FILTER narrows it.
kernelgate-baseline:
  extends: .kernelgate-gpu
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $KERNELGATE_TOKEN
      when: manual
      allow_failure: true
  script:
    - mkdir -p build/changes
    - make -s -j"$(nproc)" baseline >build/changes/log.txt || status=$?
    - cat build/changes/log.txt
    - test -z "${status:-}"
    - python3 ci/kernelgate-ci collect
    - python3 ci/kernelgate-ci propose-baseline
