name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.os }}, R ${{ matrix.r }}, Rust ${{ matrix.rust }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, r: release, rust: stable }
          - { os: ubuntu-latest, r: "4.2", rust: "1.89" }
          - { os: macos-latest, r: release, rust: stable }
          - { os: windows-latest, r: release, rust: stable }
    env:
      GITHUB_PAT: ${{ secrets.GITHUB_TOKEN }}
      RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install ${{ matrix.rust }} --profile minimal
      - if: runner.os == 'Windows'
        run: rustup target add x86_64-pc-windows-gnu
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: any::rcmdcheck
      # Not --as-cran, which refuses the download of crates. Only `make dist` bundles them.
      - uses: r-lib/actions/check-r-package@v2
        with:
          args: '"--no-manual"'
      - run: cargo test --release --locked --workspace --exclude combiseq
        working-directory: src/rust
