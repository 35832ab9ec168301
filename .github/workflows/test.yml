name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # bin/test needs Debian 12 and root to run every test.
    container:
      image: debian:12
      # The tests make namespaces and mounts, and need an init process to reap the orphans of the jobs that they kill.
      options: --privileged --init --shm-size=2g --ulimit memlock=-1
    env:
      LANG: C.UTF-8
      XDG_CACHE_HOME: /root/.cache
    steps:
      # bin/test installs the other packages.
      - name: Install what the actions need
        run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git xz-utils zstd

      - uses: actions/checkout@v5
        with:
          # The API check compares with an earlier commit.
          fetch-depth: 0
          persist-credentials: false

      # The checkout belongs to the runner's user, and the container runs as root.
      - name: Let git read the checkout
        run: chown -R root:root "$GITHUB_WORKSPACE"

      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 25

      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false

      - uses: actions/cache@v4
        with:
          path: |
            /root/.m2/repository
            /root/.cache/jmpi
          key: test-${{ runner.arch }}-${{ hashFiles('**/pom.xml', 'scripts/*.sh') }}
          restore-keys: test-${{ runner.arch }}-

      - run: bin/test --strict --no-transfer-progress
